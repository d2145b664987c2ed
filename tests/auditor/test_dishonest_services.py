"""A dealer or a wallet that cheats writes a sound chain. The audit must still name the entry."""

import pytest

from croupier.cards.card import format_cards
from croupier.games.deck import Deck
from croupier.games.events import Fact, seal_context
from croupier.games.registry import game_named
from croupier.games.table import showing
from croupier.journal import LEDGER_LOG
from croupier.ledger import accounts
from croupier.v1 import ledger_pb2 as ledger
from croupier.v1.action_pb2 import ACTION_KIND_RAISE
from croupier.v1.control_pb2 import PlayerBarred, TableFrozen, TableReleased
from croupier.v1.events_pb2 import TablePrivate
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM


def cheat_once(builder, table, cheat):
    """Plays until `cheat(event, private)` says that it has struck. Gives that event."""
    struck = []

    def strike(_, fact):
        if not struck and cheat(*fact):
            struck.append(fact.event)

    builder.dealer_cheat = strike
    while not struck:
        table.play(1)
    builder.close()
    return struck[0]


def assert_named(builder, event, check="rules", **options):
    found = builder.verify(**options).findings[0]
    assert (found.check, found.table_id, found.version) == (check, event.table_id, event.version)
    return found


@pytest.mark.parametrize("game", [HOLDEM, GRAND_PRIX])
def test_a_swapped_card_is_named_with_the_right_one(builder, game):
    dealt = []

    def swap(event, private):
        if cards := event.cards_dealt.board_cards:
            dealt.append(cards)
            event.cards_dealt.board_cards = (
                bytes([set(range(52)).difference(deck(table)).pop()]) + cards[1:]
            )
        return cards

    def deck(table):
        return table.deck.cards(table.table.hand)

    table = builder.open(game).play(1)
    event = cheat_once(builder, table, swap)
    found = assert_named(builder, event)
    assert found.expected == f"cards_dealt.board_cards {format_cards(dealt[0])}"
    assert found.actual == f"cards_dealt.board_cards {format_cards(event.cards_dealt.board_cards)}"


@pytest.mark.parametrize("hidden_cards", [True, False])
def test_a_wrong_winner_is_named_even_without_the_auditors_key(builder, hidden_cards):
    def pay_the_loser(event, private):
        shown = [result for result in event.showdown.results if result.cards]
        if len(shown) == 2 and shown[0].net_cents != shown[1].net_cents:
            shown[0].net_cents, shown[1].net_cents = shown[1].net_cents, shown[0].net_cents
            return True
        return False

    event = cheat_once(builder, builder.open(HOLDEM), pay_the_loser)
    found = assert_named(builder, event, hidden_cards=hidden_cards)
    assert f"results[0].net_cents {event.showdown.results[0].net_cents}" in found.actual
    assert f"results[0].net_cents {event.showdown.results[1].net_cents}" in found.expected


@pytest.mark.parametrize("game", [HOLDEM, GRAND_PRIX])
def test_an_overpayment_by_the_house_is_named_and_nothing_else(builder, game):
    def overpay(event, private):
        for result in event.showdown.results:
            result.net_cents += 100
            event.showdown.house_cents -= 100
            return True
        return False

    table = builder.open(game)
    event = cheat_once(builder, table, overpay)
    table.play(3)
    assert "house_cents" in assert_named(builder.close(), event).expected
    assert len(builder.verify().findings) == 1


def test_a_raise_below_the_least_is_named(builder):
    def raise_a_chip(event, private):
        acted = event.player_acted
        if acted.kind == ACTION_KIND_RAISE and not acted.all_in:
            acted.amount_cents, acted.total_cents = acted.amount_cents - 25, acted.total_cents - 25
            return True
        return False

    event = cheat_once(builder, builder.open(HOLDEM), raise_a_chip)
    assert assert_named(builder, event).expected.startswith("a refusal")


@pytest.mark.parametrize("game", [HOLDEM, GRAND_PRIX])
def test_a_deck_changed_after_its_commitment_is_named(builder, game):
    def change_deck(event, private):
        if event.HasField("hand_started"):
            table.deck = Deck(bytes(range(32)))
        return event.HasField("hand_started")

    table = builder.open(game).play(1)
    assert (
        "commitment"
        in assert_named(builder, cheat_once(builder, table, change_deck), "secret").actual
    )


def test_a_secret_kept_from_the_auditor_is_named(builder):
    def withhold(event, private):
        if event.HasField("showdown"):
            private.sealed_secret = b""
        return event.HasField("showdown")

    assert_named(builder, cheat_once(builder, builder.open(HOLDEM), withhold), "secret")


@pytest.mark.parametrize("approver_id", ["", "staff:one"])
def test_a_void_that_no_second_person_approved_is_named(builder, approver_id):
    table = builder.open(GRAND_PRIX).play(1)
    table.begin()
    table.move()
    table.void(approver_id)
    [found] = builder.close().verify().findings
    assert (found.check, found.hand, found.expected) == (
        "rules",
        2,
        "a void that two people ordered",
    )


def test_a_cheat_in_a_hand_still_in_play_is_named(builder):
    table = builder.open(HOLDEM).play(1)

    def shave_the_blind(_, fact):
        if fact.event.HasField("blind_posted"):
            fact.event.blind_posted.amount_cents -= 25

    builder.dealer_cheat = shave_the_blind
    table.begin()
    assert "blind_posted.amount_cents" in builder.close().verify().findings[0].actual


def test_a_hand_for_a_barred_player_is_named_only_once_the_dealer_had_read_the_bar(builder):
    table = builder.open(HOLDEM).play(1)
    builder.control(player_barred=PlayerBarred(player_id=f"{HOLDEM}-1", until_ms=2**50))
    table.seen_control = lambda: 0
    table.play(1)
    assert builder.close().verify().clean
    table.seen_control = lambda: 1
    table.play(1)
    [found] = builder.close().verify().findings
    assert (found.check, found.hand) == ("control", 3)


def test_a_hand_after_a_bar_has_run_out_is_fine(builder):
    table = builder.open(HOLDEM).play(1)
    builder.control(
        player_barred=PlayerBarred(player_id=f"{HOLDEM}-1", until_ms=builder.now_ms + 1)
    )
    table.play(1)
    assert builder.close().verify().clean


def test_a_hand_at_a_frozen_table_is_named_and_one_after_its_release_is_not(builder):
    table = builder.open(GRAND_PRIX).play(1)
    builder.control(table_frozen=TableFrozen(table_id=GRAND_PRIX))
    table.play(1)
    builder.control(table_released=TableReleased(table_id=GRAND_PRIX))
    table.play(1)
    assert [(found.check, found.hand) for found in builder.close().verify().findings] == [
        ("control", 2)
    ]


def test_a_control_position_that_never_was_is_named(builder):
    table = builder.open(HOLDEM)
    table.seen_control = lambda: 7
    table.play(2)
    assert builder.close().verify().findings[0].check == "control"


@pytest.mark.parametrize("position", [0, 1, 4, 9_999])
def test_chips_that_the_wallet_never_granted_are_named(builder, position):
    table = builder.open(HOLDEM)

    def miscite(_, fact):
        if fact.event.HasField("chips_bought"):
            fact.private.cause.position = position

    builder.dealer_cheat = miscite
    table.buy(table.table.seated[0].id, 1_000)
    [found] = builder.close().verify().findings
    assert (found.check, found.position) == ("citation", table.entries[-1].position)


def test_a_buy_in_charged_to_another_player_is_named(builder):
    table = builder.open(HOLDEM).play(1)

    def charge_another(_, fact):
        if fact.event.HasField("buy_in_requested"):
            fact.private.player_id = f"{HOLDEM}-2"

    builder.dealer_cheat = charge_another
    table.buy(table.table.seated[0].id, 1_000)
    assert builder.close().verify().findings[0].actual == f"player {HOLDEM}-2"


def test_a_kind_that_belies_its_body_is_named(builder):
    table = builder.open(HOLDEM).play(1)
    add = builder.add
    builder.add = lambda log, kind, *rest, **more: add(
        log, kind.replace("deal", "bet"), *rest, **more
    )
    table.play(1)
    found = builder.close().verify().findings[0]
    assert (found.check, found.actual) == ("columns", "kind bet")


def skim(event):
    event.postings[0].amount_cents -= 1
    event.postings.add(account=game_named("holdem").house_account, amount_cents=1)
    return [event]


def mint(event):
    event.postings[0].amount_cents += 1
    return [event]


@pytest.mark.parametrize(
    ("cheat", "check"),
    [(skim, "postings"), (mint, "postings"), (lambda event: [event] * 2, "citation")],
)
def test_a_wallet_that_settles_a_hand_wrongly_is_named(builder, cheat, check):
    builder.open(HOLDEM).play(1)
    builder.wallet_cheat = cheat
    entry = builder.settle()
    found = builder.close().verify().findings[0]
    assert (found.check, found.log, found.position) == (check, LEDGER_LOG, entry.position)


def test_a_hand_that_the_wallet_skips_is_named_and_its_lag_is_not(builder):
    table = builder.open(HOLDEM).play(2)
    builder.sign()
    assert (builder.verify().clean, builder.verify().unsettled) == (True, 2)
    skipped, _ = builder.unsettled[table.log].pop(-2)
    found = builder.close().verify().findings[0]
    assert (found.check, found.log, found.position) == ("citation", table.log, skipped.position)


def work_at_the_cage(builder, minutes):
    for _ in range(minutes):
        builder.now_ms += 60_000
        builder.deposit("ann", 100)
    builder.sign()


def test_a_last_hand_that_a_working_wallet_never_settles_is_named(builder):
    table = builder.open(HOLDEM).play(1)
    showdown, _ = builder.unsettled[table.log][-1]
    builder.sign()
    builder.now_ms += 24 * 3_600_000
    work_at_the_cage(builder, 9)
    assert builder.verify().findings == []
    work_at_the_cage(builder, 1)
    [found] = builder.verify().findings
    assert (found.check, found.log, found.position) == ("citation", table.log, showdown.position)


def test_a_wallet_that_is_slowly_catching_up_is_not_blamed(builder):
    table = builder.open(HOLDEM).play(4)
    backlog = [each for each in builder.unsettled.pop(table.log) if each[0].kind == "showdown"]
    while backlog:
        work_at_the_cage(builder, 8)
        assert builder.verify().findings == []
        builder.unsettled[table.log].append(backlog.pop(0))
        builder.settle()


def test_a_cash_out_to_a_friend_is_named(builder):
    table = builder.open(HOLDEM).play(1)
    builder.settle()

    def divert(event):
        event.player_id, event.postings[1].account = "friend", accounts.player("friend")
        return [event]

    builder.wallet_cheat = divert
    table.leave(table.table.seated[0].id)
    found = builder.close().verify().findings[0]
    assert (found.check, found.position) == ("postings", builder.heads[LEDGER_LOG].position)
    assert "friend" in found.actual


@pytest.mark.parametrize(
    ("fact", "told"),
    [
        ({"cash_paid": ledger.CashMoved(amount_cents=101)}, "it has -1"),
        ({"cash_deposited": ledger.CashMoved(amount_cents=-5)}, "-5 cents"),
        ({"play_money_given": ledger.PlayMoneyGiven(amount_cents=5)}, "real money"),
        ({"balance_adjusted": ledger.BalanceAdjusted(amount_cents=5)}, "second person"),
        ({"cashed_out": ledger.CashedOut(sitting=2, amount_cents=5)}, "none"),
        ({"floor_opened": ledger.FloorOpened(demo=True)}, "a second one"),
        ({"win_approved": ledger.HeldWin()}, "nobody's"),
        ({"freeze_lifted": ledger.FreezeLifted()}, "not frozen"),
    ],
)
def test_money_that_the_wallet_moves_without_right_is_named(builder, fact, told):
    builder.deposit("ann", 100)
    entry = builder.post(ledger.LedgerEvent(player_id="ann", table_id=HOLDEM, **fact))
    found = builder.close().verify().findings[0]
    assert found.position == entry.position
    assert told in found.actual


@pytest.mark.parametrize("honest", [True, False])
def test_cards_shown_by_choice_must_be_those_that_were_dealt(builder, honest):
    table = builder.open(HOLDEM).play(1)
    while not table.table.finished.unshown:
        table.play(1)
    hand, secret = table.table.finished, table.deck.secret
    sitting = next(iter(hand.unshown))
    cards = showing.cards_of(hand, sitting, secret)
    event = showing.show(table.table, sitting, hand.number, cards[:: 1 if honest else -1]).event
    sealed = builder.seal.seal(secret, seal_context(table.id, hand.number))
    table.do(Fact(event, TablePrivate(sealed_secret=sealed)))
    table.play(1)
    builder.close()
    if honest:
        assert not builder.verify().findings
    else:
        assert assert_named(builder, event).expected == f"the cards dealt in hand {hand.number}"
