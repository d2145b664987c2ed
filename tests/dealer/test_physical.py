"""Tables with real cards, on a dealer with its real peers."""

import itertools

import pytest
from prometheus_client import REGISTRY

from croupier.cards.card import DECK, format_cards, parse_cards
from croupier.client.identity import Identity
from croupier.games.events import Fact
from croupier.games.table import dealing
from croupier.refusals import Refused
from croupier.v1 import dealer_pb2 as pb
from croupier.v1 import identity_pb2
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_CROUPIER, ROLE_SHOE, ROLE_SUPERVISOR
from croupier.v1.croupier_pb2 import ReportCardRequest
from croupier.v1.events_pb2 import VOID_CAUSE_FOULED_DECK
from croupier.v1.identity_pb2_grpc import IdentityServiceStub
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED as KEYED
from croupier.v1.physical_pb2 import CARD_SOURCE_SHOE as SHOE
from croupier.v1.physical_pb2 import DEAL_WAIT_SUPERVISOR
from croupier_dealer.engine.idempotency import digest_of
from tests.dealer.harness import BALANCE, BUY_IN, grand_prix, holdem, reason, unchanged
from tests.dealer.physical import Crew
from tests.dealer.test_restarts import restart
from tests.support.waiting import eventually

# The first player has a royal flush at Hold'em, and three aces at Grand Prix.
HOLDEM_DECK = parse_cards("As 2c Ks 2d 3c Qs Js Ts 4c 7d 5c 8h")
PRIX_DECK = parse_cards("As Ah Ad 2c 5d 9h 3c Kd 7s")


@pytest.mark.parametrize("cards", [SHOE, KEYED])
@pytest.mark.parametrize(
    ("game", "deck", "nets"),
    [(holdem, HOLDEM_DECK, [-200, 200]), (grand_prix, PRIX_DECK, [-300, 900])],
    ids=["holdem", "grand prix"],
)
async def test_a_hand_is_played_and_paid(shared, cards, game, deck, nets):
    crew = await Crew.at(shared, game(cards=cards))
    while await crew.move(deck):
        pass
    [showdown] = shared.facts("showdown")
    assert sorted(each.net_cents for each in showdown.results) == nets
    shared.check_replay()
    for each in showdown.results:
        seat = shared.seats[shared.table_id, each.sitting]
        await shared.call(seat.token, "Leave", sitting=seat.sitting)

        async def is_paid(seat=seat, net_cents=each.net_cents):
            return (await shared.wallet_of(seat).balance()).available_cents == BALANCE + net_cents

        await eventually(is_paid)


@pytest.mark.parametrize("every", [5, pytest.param(1, marks=pytest.mark.long)])
async def test_hands_resume_after_a_restart_between_any_two_steps(harness, every):
    crews = {
        await Crew.at(harness, game(cards=cards), table_id=f"{game.__name__[0]}{cards}"): deck
        for game, deck in ((holdem, HOLDEM_DECK), (grand_prix, PRIX_DECK))
        for cards in (SHOE, KEYED)
    }

    async def seen():
        looks = [await crew.look(seat.token) for crew in crews for seat in crew.seats]
        return [(each.view, each.own, [turn.decision for turn in each.turns]) for each in looks]

    steps = itertools.count()
    while any([await crew.move(deck) for crew, deck in crews.items()]):
        if next(steps) % every == 0:
            before = await seen()
            await restart(harness)
            assert await seen() == before
    for crew in crews:
        [showdown] = harness.facts("showdown", crew.table_id)
        assert max(each.net_cents for each in showdown.results) in (200, 900)
        harness.check_replay(crew.table_id)


async def test_a_report_counts_once_and_its_digest_does_not_give_the_card_away(shared):
    crew = await Crew.at(shared, holdem(cards=SHOE))
    first = await crew.read("As", request_id="one")
    await restart(shared)
    with unchanged(shared):
        assert (await crew.read("As", request_id="one")).receipt == first.receipt
        assert await reason(crew.read("Ks", request_id="one")) == "REQUEST_CONFLICT"
        late = crew.call("ReportCard", card="Ks", request_id="two", step=first.deal.step - 1)
        assert await reason(late) == "DEAL_MOVED_ON"
    query = "SELECT body, private FROM croupier.journal WHERE request = %s"
    [row] = shared.read(query, (f"t-{shared.table_id}/one",))
    stored = Fact.decode(*row).private.digest
    for card in DECK:
        guess = ReportCardRequest(
            request_id="one", table_id=shared.table_id, card=format_cards([card])
        )
        assert digest_of(guess) not in stored


async def test_only_the_tables_own_croupier_and_shoe_may_deal(shared):
    crew = await Crew.at(shared, holdem(cards=SHOE))
    other = await Crew.at(shared, holdem(cards=KEYED), table_id="u")
    with unchanged(shared):
        for token in (other.croupier, other.shoe):
            assert await reason(crew.call("ReportCard", token, card="As")) == "NOT_YOUR_TABLE"
        for method, fields in {
            "LeaveTable": {},
            "DeclareMisdeal": {"hand": 1, "reason": "wrong seat"},
            "DeclareExposedCard": {"hand": 1, "place": 1},
            "DeclareEarlyBoard": {"hand": 1},
            "ConfirmDeal": {},
            "ConfirmResult": {},
        }.items():
            assert await reason(crew.call(method, other.croupier, **fields)) == "NOT_YOUR_TABLE"
        with pytest.raises(Refused) as refused:
            await crew.call("TakeTable", other.croupier)
        assert refused.value.metadata == {"table_id": "u"}
    assert await reason(other.read("As")) == "NOT_YOUR_TABLE"
    assert not (await crew.call("GetDeal")).refused_cards

    reported = await crew.call("ReportCard", card="As", request_id="mine")
    await other.call("LeaveTable")
    await crew.call("TakeTable", other.croupier)
    assert await reason(crew.call("ReportCard", card="Ks")) == "NOT_YOUR_TABLE"
    assert await crew.call("ReportCard", card="As", request_id="mine") == reported


async def test_a_shoe_is_enrolled_for_one_table_and_a_revoked_croupier_is_signed_out(shared):
    await shared.deal(holdem(cards=SHOE))
    crew = Crew(shared)
    office = shared.services.connect("wallet", shared.services.token(ROLE_ADMINISTRATOR, "owner"))
    stub, nobody = IdentityServiceStub(office.channel), Identity(office.as_bearer(""))

    def add_shoe(table_id):
        added = {"request_id": table_id, "name": "Shoe", "shoe_table_id": table_id}
        return office.call(stub.AddTerminal, identity_pb2.AddTerminalRequest(**added))

    assert await reason(add_shoe("nowhere")) == "BAD_FIELD"
    shoe = await nobody.enrol((await add_shoe(shared.table_id)).code)
    assert (shoe.role, shoe.fixed_table) == (ROLE_SHOE, shared.table_id)
    assert await reason(Identity(office).fix_terminal(shoe.subject, "")) == "BAD_FIELD"
    await Identity(office).add_staff("carl", "Carl", ROLE_CROUPIER, "a long enough phrase")
    carl = await nobody.sign_in_staff("carl", "a long enough phrase")
    await crew.call("TakeTable", carl.token)
    await crew.call("ReportCard", shoe.token, card="As")
    assert (await crew.call("GetDeal", shoe.token)).croupier_id == "staff:carl"

    await Identity(office).revoke("staff:carl")
    await eventually(lambda: not shared.facts("croupier_changed")[-1].present)


async def test_a_refused_card_changes_nothing_and_is_shown_to_the_croupier(shared):
    crew = await Crew.at(shared, holdem(cards=SHOE))

    async def shown():
        deal = await crew.call("GetDeal")
        return deal.refused_card.reason, deal.refused_cards

    with unchanged(shared):
        for count in (1, 2):
            assert await reason(crew.read("Zz")) == "UNKNOWN_CARD"
            assert await shown() == ("UNKNOWN_CARD", count)
    await crew.read("As", "2c", "Ks", "10d")
    assert await shown() == ("", 0)
    with unchanged(shared):
        assert await reason(crew.read("3c")) == "NO_CARD_DUE"
    assert await shown() == ("NO_CARD_DUE", 1)


async def test_a_terminal_gets_its_own_cards_again_when_they_are_replaced(shared):
    crew = await Crew.at(shared, holdem(cards=SHOE))
    first = (await crew.look()).view.deal.due.sitting
    stream = shared.stream(shared.seats[shared.table_id, first].token)
    await stream.ask(watch=pb.WatchRequest(table_id=shared.table_id))

    async def own_cards(answer):
        await stream.read_to((await answer).receipt.version)
        return format_cards(stream.updates[-1].own[0].cards)

    assert await own_cards(crew.read("As", "2c", "Ks", "2d")) == "AsKs"
    assert await own_cards(crew.call("DeclareExposedCard", hand=1, place=3)) == ""
    assert await own_cards(crew.read("Qs")) == "AsQs"
    order = {"hand": 1, "place": 1, "reason": "Smudged"}
    assert await reason(shared.pit("CorrectCard", card="Ah", **order)) == "CARD_IS_SCANNED"
    await shared.pit("CorrectCard", **order)
    await restart(shared)
    await crew.read("Ah")
    assert (
        format_cards((await crew.look(shared.seats[shared.table_id, first].token)).own[0].cards)
        == "AhQs"
    )
    shared.check_replay()


async def test_supervisors_void_a_hand_with_a_repeated_card_as_a_fouled_deck(shared):
    crew = await Crew.at(shared, holdem(cards=SHOE))
    assert (await crew.read("As", "As")).deal.wait == DEAL_WAIT_SUPERVISOR
    second = shared.services.token(ROLE_SUPERVISOR, "staff:two")
    await shared.pit("VoidHand", hand=1, reason="Two aces of spades", approver_token=second)
    assert [each.cause for each in shared.facts("hand_voided")] == [VOID_CAUSE_FOULED_DECK]
    assert {each.stack_cents for each in (await crew.look()).view.sittings} == {BUY_IN}
    shared.check_replay()


async def test_the_pit_is_alerted_although_a_turn_would_last_longer(harness, monkeypatch):
    crew = await Crew.at(harness, holdem(cards=SHOE))
    await crew.read("As", "2c", "Ks", "2d")
    await harness.act()
    monkeypatch.setattr(dealing, "ALERT_MS", 50)
    await harness.act()
    await eventually(lambda: harness.facts("deal_overdue"))
    assert (await crew.look()).view.deal.overdue
    await eventually(lambda: REGISTRY.get_sample_value("croupier_tables_overdue") == 1)


async def test_a_terminal_that_does_not_know_physical_cards_is_offered_no_such_table(harness):
    await harness.pit("OpenTable", table_id="real", settings=holdem(cards=KEYED))
    await harness.pit("OpenTable", table_id="shuffled", settings=holdem())
    player = await harness.player("a")

    async def listed(token, **fields):
        return [
            each.table_id for each in (await harness.call(token, "ListTables", **fields)).tables
        ]

    for token in (player.token, harness.terminal):
        assert await listed(token) == ["shuffled"]
        assert await listed(token, plays_physical_cards=True) == ["real", "shuffled"]
    assert await listed(harness.supervisor) == ["real", "shuffled"]
    assert await reason(harness.call(player.token, "Sit", table_id="real")) == "CARDS_ARE_PHYSICAL"
