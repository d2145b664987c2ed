"""The wallet's books and the audit, with an honest wallet and with one that skims."""

import pytest

from croupier.games.holdem.game import Holdem
from croupier.games.registry import UnknownGame
from croupier.games.table import pit
from croupier.jackpots import orders
from croupier.jackpots.funds import Funds
from croupier.jackpots.games.registry import jackpot_game
from croupier.ledger import accounts
from croupier.v1.jackpot_pb2 import JACKPOT_PRIZE_KIND_ROYAL_FLUSH, JackpotSettings
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_wallet.books import views
from croupier_wallet.books.state import LAYOUT, LAYOUT_KEY, Books
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM
from tests.jackpots.decks import ROYALS, STRAIGHT_FLUSHES
from tests.jackpots.terms import easy_bad_beat, progressive
from tests.wallet.harness import refused


@pytest.fixture
def table(casino):
    casino.open_jackpot("gold", progressive(contribution_basis_points=1_750))
    casino.open_jackpot("silver", progressive())
    return casino.open_table(GRAND_PRIX, "one", "gold")


@pytest.fixture
def poker(casino):
    casino.open_jackpot("beat", easy_bad_beat(seed_cents=1_000_00))
    return casino.open_table(HOLDEM, "poker", "beat", players=3)


def test_a_royal_is_held_apart_from_the_hands_other_win_and_then_paid(casino, table):
    settings = type(table.table.settings)()
    settings.CopyFrom(table.table.settings)
    settings.grand_prix.approval_threshold_cents = 100_00
    table.do(pit.change_settings(table.table, settings))
    table.play_secret(ROYALS[0])
    casino.settle()
    other, prize = casino.books.floor.held_wins.values()
    assert (other.sitting, other.jackpot_id) == (prize.sitting, "")
    assert (prize.jackpot_id, prize.amount_cents) == ("gold", 10_000_35)

    before_cents = casino.books.player("one-0").available_cents
    casino.decide(prize, approve=True)
    assert casino.books.player("one-0").available_cents == before_cents + 10_000_35
    assert list(casino.books.floor.held_wins.values()) == [other]
    with refused("NO_SUCH_HELD_WIN"):
        casino.decide(prize, approve=True)
    assert casino.findings() == []


def test_what_the_pools_hold_is_owed_to_players_and_is_no_part_of_rake_or_win(casino, table, poker):
    table.play(3), poker.play(6)
    casino.settle()
    books = views.totals(casino.books)
    assert books.in_jackpots_cents == sum(it.funds.total_cents for it in casino.pools.values())
    owed = books.available_cents, books.at_tables_cents, books.held_cents, books.in_jackpots_cents
    assert sum(owed) + sum(books.accounts.values()) == books.sum_cents == 0
    assert casino.pools["beat"].contributed_cents > 0
    assert books.accounts["house:rake"] == sum(it.house_cents for it in poker.facts("showdown"))
    won_cents = sum(it.house_cents for it in table.facts("showdown"))
    assert books.accounts["house:grand-prix"] == won_cents - 105


def test_a_prize_counts_against_a_players_losses_only_once_it_is_approved(casino, table):
    table.play_secret(ROYALS[0]), table.play_secret(ROYALS[2])
    casino.settle()
    (rejected, approved), player = casino.prizes, casino.books.player("one-0")
    casino.decide(rejected, approve=False)
    assert sum(player.losses.values()) == 0
    casino.decide(approved, approve=True)
    assert sum(player.losses.values()) == -approved.amount_cents


def test_a_void_round_contributes_nothing(casino, table):
    table.begin()
    table.move(), table.move()
    assert table.facts("bets_placed")[-1].progressive_cents == 100
    table.void()
    casino.settle()
    assert casino.pools["gold"].funds == Funds(10_000_00)


def test_saved_books_keep_the_pools(casino, table):
    table.play_secret(STRAIGHT_FLUSHES[0])
    casino.settle()
    casino.change("gold", progressive(seed_cents=1))
    saved = casino.books.dump_changes() | {LAYOUT_KEY: LAYOUT}
    assert Books.restored(saved).floor.jackpots == casino.pools


def test_a_frozen_tables_drops_and_wins_wait_for_its_release(casino, poker, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Holdem, "showdown_fault", lambda *_: "A false alarm")
        poker.play(8).leave(poker.table.seated[0].id)
        casino.settle()
    claims = [it.jackpot for it in poker.facts("showdown") if it.HasField("jackpot")]
    assert sum(bool(claim.hits) for claim in claims) > 1
    assert casino.pools["beat"].funds == Funds(1_000_00)

    casino.release("poker")
    pool, balances = casino.pools["beat"], casino.books.floor.balances
    assert pool.contributed_cents == sum(claim.drop_cents for claim in claims)
    assert pool.times_won == sum(bool(claim.hits) for claim in claims)
    assert (balances[accounts.JACKPOT_DROP], balances.get(accounts.ERRORS, 0)) == (0, 0)
    assert casino.findings() == []


def false_royal(fact):
    claim = fact.event.showdown.jackpot
    claim.hits.add(sitting=claim.parts[0].sitting, kind=JACKPOT_PRIZE_KIND_ROYAL_FLUSH)


def repeated_hand(fact):
    fact.event.hand -= 1


def overpaid(fact):
    fact.event.showdown.results[0].net_cents += 1_00


def play_falsely(casino, table, secret, cheat):
    casino.builder.dealer_cheat = lambda _, fact: fact.event.HasField("showdown") and cheat(fact)
    table.play_secret(secret)
    casino.builder.dealer_cheat = lambda *_: None


def wallets_findings(casino):
    """The dealer's false events are findings too, but of the check `rules`."""
    return [found for found in casino.findings() if found.check in ("postings", "jackpot")]


@pytest.mark.parametrize("cheat", [false_royal, repeated_hand])
def test_a_release_books_only_the_claims_that_pass_their_check(casino, table, cheat):
    table.play(1)
    # The first false claim freezes the table, and the second comes while it is frozen.
    for _ in range(2):
        play_falsely(casino, table, ROYALS[0] if cheat is repeated_hand else b"", cheat)
        table.play(1)
    casino.settle()
    casino.release("one")
    assert (casino.prizes, casino.pools["gold"].times_won) == ([], 0)
    assert len(casino.ledger("jackpot_fed")) == 3
    assert wallets_findings(casino) == []


def test_a_release_books_a_true_royal_from_a_hand_that_was_paid_wrongly(casino, table):
    play_falsely(casino, table, ROYALS[0], overpaid)
    casino.settle()
    assert casino.prizes == []
    casino.release("one")
    assert [prize.amount_cents for prize in casino.prizes] == [10_000_35]
    assert wallets_findings(casino) == []


def test_a_release_books_no_bad_beat_that_names_the_wrong_loser(casino, poker):
    def swap(_, fact):
        if hits := fact.event.showdown.jackpot.hits:
            hits[0].sitting, hits[1].sitting = hits[1].sitting, hits[0].sitting

    casino.builder.dealer_cheat = swap
    poker.play(8)
    casino.settle()
    casino.release("poker")
    false = [it.jackpot for it in poker.facts("showdown") if it.jackpot.hits]
    assert (len(false) > 1, casino.prizes) == (True, [])
    balances = casino.books.floor.balances
    assert balances[accounts.ERRORS] == sum(claim.drop_cents for claim in false)
    assert wallets_findings(casino) == []


def test_a_wallet_that_leaves_out_a_frozen_tables_true_claim_is_found(casino, table):
    def leave_out(event):
        if event.HasField("event_set_aside"):
            event.event_set_aside.ClearField("jackpot")

    casino.cheat = leave_out
    play_falsely(casino, table, ROYALS[0], overpaid)
    [found] = wallets_findings(casino)
    assert "on jackpot gold" in found.expected


def short_contribution(event):
    if event.HasField("jackpot_fed"):
        event.jackpots[0].contributed_cents -= 1
        event.jackpots[0].after.meter_cents -= 1


def dropped_fraction(event):
    if event.HasField("jackpot_fed"):
        event.jackpots[0].after.fraction += 1


def meter_into_reserve(event):
    if event.HasField("jackpot_fed"):
        event.jackpots[0].after.meter_cents -= 1
        event.jackpots[0].after.reserve_cents += 1


def short_prize(event):
    if event.HasField("jackpot_won"):
        event.jackpot_won.prizes[0].amount_cents -= 100
        event.jackpot_won.held_wins[0].amount_cents -= 100
        event.jackpots[0].prizes_cents -= 100
        event.jackpots[0].house_cents -= 100


def prize_for_another(event):
    for win in event.jackpot_won.held_wins:
        win.player_id = "one-1"


def into_another_pool(event):
    if event.HasField("jackpot_fed"):
        event.jackpots[0].jackpot_id = "silver"


def never_booked(event):
    return event.HasField("jackpot_fed")


def claim_left_out(event):
    if event.HasField("hand_settled"):
        event.hand_settled.ClearField("jackpot")


def rejected_to_the_house(event):
    if event.HasField("win_rejected"):
        del event.jackpots[:]


def lowered_at_once(event):
    if event.HasField("jackpot_changed"):
        event.jackpot_changed.waits = False


def retired_short(event):
    if event.HasField("jackpot_retired"):
        event.jackpots[1].house_cents = -500
        event.jackpots[1].after.meter_cents -= 500


@pytest.mark.parametrize(
    "cheat",
    [
        *(short_contribution, dropped_fraction, meter_into_reserve, short_prize, prize_for_another),
        *(into_another_pool, never_booked, claim_left_out, rejected_to_the_house),
        *(lowered_at_once, retired_short),
    ],
)
def test_the_audit_names_a_skimmed_pool(casino, table, cheat):
    casino.cheat = cheat
    table.play(2).play_secret(ROYALS[0])
    casino.settle()
    for prize in casino.prizes:
        casino.decide(prize, approve=False)
    casino.change("gold", progressive(contribution_basis_points=1_000))
    casino.retire("gold", "silver")
    assert "jackpot gold" in casino.findings()[0].expected


def test_the_finding_says_where_and_by_how_much(casino, table):
    casino.cheat = short_contribution
    table.play(1)
    [found] = casino.findings()
    assert (found.check, found.table_id, found.hand) == ("jackpot", "one", table.table.hand_number)
    assert found.expected == (
        "jackpot gold: jackpots[0].contributed_cents 35, jackpots[0].after.meter_cents 1000035"
    )
    assert found.actual == "jackpots[0].contributed_cents 34, jackpots[0].after.meter_cents 1000034"


def test_a_win_that_no_hand_calls_for_is_found(casino, table):
    table.play_secret(ROYALS[0])
    casino.settle()
    [won] = casino.ledger("jackpot_won")
    again = LedgerEvent(table_id="one", jackpot_won=won.jackpot_won, jackpots=won.jackpots)
    again.jackpot_won.held_wins[0].hand += 1
    casino.record(again)
    [found] = casino.findings()
    assert (found.expected, found.actual) == (
        "no jackpot_won of jackpot gold",
        "one that no settled hand calls for",
    )


def test_a_change_to_a_pool_of_no_known_game_is_found(casino):
    nameless = JackpotSettings(name="Odd", seed_cents=100)
    with pytest.raises(UnknownGame):
        jackpot_game(nameless)
    casino.record(orders.open_jackpot(casino.pools, "odd", nameless))
    changed = LedgerEvent(jackpot_changed={"jackpot_id": "odd", "settings": nameless})
    changed.jackpots.add(jackpot_id="odd", after=casino.pools["odd"].funds.message())
    casino.record(changed)
    [found] = casino.findings()
    assert (found.check, found.expected) == ("jackpot", "no jackpot_changed of jackpot odd")


def test_a_retirement_needs_a_second_person(casino, table):
    casino.retire("gold", "silver", approver_id="")
    [found] = casino.findings()
    assert found.actual == "one that no second person approved"


def test_a_table_that_shaves_its_fixed_prizes_is_found(casino, table):
    settings = type(table.table.settings)()
    settings.CopyFrom(table.table.settings)
    settings.grand_prix.progressive.prizes_cents[4] = 8_00
    table.do(pit.change_settings(table.table, settings))
    [found] = casino.findings()
    assert (found.check, found.table_id) == ("jackpot", "one")
    assert found.expected == "the terms of jackpot gold"


def test_a_dealer_that_keeps_a_bad_beat_quiet_is_found(casino, poker):
    casino.builder.dealer_cheat = lambda table, fact: (
        fact.event.showdown.jackpot.hits and fact.event.showdown.jackpot.ClearField("hits")
    )
    poker.play(8)
    assert {"rules", "freeze"} <= {found.check for found in casino.findings()}
