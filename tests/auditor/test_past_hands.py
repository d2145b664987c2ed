"""What a replay tells besides its steps, and to whom."""

import io
import json
import tomllib

from croupier.cards.card import format_cards
from croupier.games.events import Fact, seal_context
from croupier.games.grand_prix.receipt import DealReceipt, check_deal
from croupier.games.table import showing
from croupier.v1 import auditor_pb2 as pb
from croupier.v1.access_pb2 import ROLE_PLAYER, ROLE_SUPERVISOR
from croupier.v1.events_pb2 import TablePrivate
from croupier_auditor.offline.exports import HandHistories
from tests.auditor.exporting import assert_export_answers_alike
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM
from tests.auditor.test_report_pages import run
from tests.auditor.test_review import RealWallet
from tests.auditor.test_service import as_role, refusal, replayed


def show(table, sitting, secret):
    """Shows cards of the last hand, with its sealed secret, as a dealer does."""
    hand = table.table.finished
    fact = showing.show(table.table, sitting, hand.number, showing.cards_of(hand, sitting, secret))
    sealed = table.builder.seal.seal(secret, seal_context(table.id, hand.number))
    table.do(Fact(fact.event, TablePrivate(sealed_secret=sealed)))


async def test_every_past_round_has_a_receipt_with_only_what_the_player_may_see(builder, services):
    table = builder.open(GRAND_PRIX).play(12)
    table.begin()
    while not any(entry.kind == "deal" for entry in table.entries[table.table.start_version :]):
        table.move()
    table.void(reason="A spilt drink")
    builder.open(HOLDEM).play(1)
    builder.close().store(services.database)
    await services.start("auditor")
    player = as_role(services, ROLE_PLAYER, f"{GRAND_PRIX}-0")

    for number in range(1, 13):
        receipt = DealReceipt.from_json((await player.hand(GRAND_PRIX, number)).receipt)
        # The first round began before the other two sat down.
        seats = 3 if number > 1 else 1
        assert (receipt.hand, len(receipt.cards), check_deal(receipt).faults) == (number, seats, [])
    void = await player.hand(GRAND_PRIX, 13)
    [own] = [each for each in void.players if each.player_id]
    assert json.loads(void.receipt)["cards"] == {str(own.seat): format_cards(own.cards)}
    assert not void.HasField("void_order")
    assert (await as_role(services, ROLE_PLAYER, f"{HOLDEM}-0").hand(HOLDEM, 1)).receipt == ""
    stranger = as_role(services, ROLE_PLAYER, f"{HOLDEM}-0")
    assert await refusal(stranger.hand(GRAND_PRIX, 1)) == "NOT_YOUR_HISTORY"

    text = (await run(services, "audit", "hand", GRAND_PRIX, "13")).stdout
    assert "Voided by staff:one and staff:two: A spilt drink" in text
    assert "  12:0" in text.splitlines()[2]
    saved = (await run(services, "audit", "hand", GRAND_PRIX, "13", "--receipt")).stdout
    assert DealReceipt.from_json(saved).cards == {}


async def test_a_replay_says_what_became_of_a_held_win(builder, services):
    wallet = RealWallet(builder)
    while len(wallet.books.floor.held_wins) < 3:
        wallet.table.play(1)
        wallet.settle()
    paid, rejected, waiting, *_ = wallet.books.floor.held_wins.values()
    wallet.record(wallet.decide(approve={}))
    decided_ms = wallet.record(wallet.decide(reject={"reason": "marked cards"})).time_ms
    builder.store(services.database)
    await services.start("auditor")

    async def outcome(auditor, win):
        hand = await auditor.hand(GRAND_PRIX, win.hand)
        [found] = [each for each in hand.held_wins if each.sitting == win.sitting]
        assert found.amount_cents == win.amount_cents
        return found.state, found.decided_ms, found.staff_id, found.approver_id, found.reason

    staff = as_role(services, ROLE_SUPERVISOR)
    assert (await outcome(staff, paid))[::2] == (pb.HELD_WIN_STATE_PAID, "staff:one", "")
    assert await outcome(staff, waiting) == (pb.HELD_WIN_STATE_WAITING, 0, "", "", "")
    refused = pb.HELD_WIN_STATE_REJECTED, decided_ms
    assert await outcome(staff, rejected) == (*refused, "staff:one", "staff:two", "marked cards")
    winner = as_role(services, ROLE_PLAYER, rejected.player_id)
    assert await outcome(winner, rejected) == (*refused, "", "", "")
    other = as_role(services, ROLE_PLAYER, min({"ann", "bob"} - {rejected.player_id}))
    seen = (await other.hand(GRAND_PRIX, rejected.hand)).held_wins
    assert rejected.sitting not in [each.sitting for each in seen]
    text = (await run(services, "audit", "hand", GRAND_PRIX, str(rejected.hand))).stdout
    assert "by staff:one and staff:two: marked cards" in text
    assert "waits for" not in text
    await assert_export_answers_alike(as_role(services), services.keys, services.folder)


async def test_cards_shown_by_choice_belong_to_their_own_hand(builder, services):
    table = builder.open(HOLDEM, players=4).play(1)
    while len(table.table.finished.unshown) < 2:
        table.play(1)
    finished, secret = table.table.finished, table.deck.secret
    cards = {each: showing.cards_of(finished, each, secret) for each in list(finished.unshown)[:2]}
    (early, late), number = cards, finished.number
    show(table, early, secret)
    table.begin()
    show(table, late, secret)
    table.play(1)
    histories = HandHistories(exported := io.BytesIO())
    assert builder.close().verify(observer=histories).clean
    hands = tomllib.loads(exported.getvalue().decode())
    seats = [table.table.sittings[each].seat for each in cards]
    assert [hand.get("_shown_seats") for hand in hands.values()][-2:] == [seats, None]
    assert len(hands) == histories.count == number + 1

    builder.store(services.database)
    await services.start("auditor")
    auditor = as_role(services)
    await auditor.caught_up()
    hand, following = await auditor.hand(HOLDEM, number), await auditor.hand(HOLDEM, number + 1)
    assert hand.steps[-3].event.HasField("showdown")
    assert not cards.keys() & hand.steps[-3].cards.keys()
    assert cards.items() <= dict(hand.steps[-1].cards).items()
    assert cards.items() <= {each.sitting: each.cards for each in hand.players}.items()
    assert not any(step.event.HasField("hand_shown") for step in following.steps)
    events = [step.event for step in hand.steps]
    assert await replayed(auditor, table_id=HOLDEM, hand=number) == events
    events += [step.event for step in following.steps]
    player_id = table.table.sittings[early].player_id
    assert (await replayed(auditor, player_id=player_id))[-len(events) :] == events
