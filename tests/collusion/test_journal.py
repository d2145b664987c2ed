"""The search for collusion over a journal: every kind of table, restarts, and damage."""

import io

import pytest
from prometheus_client import REGISTRY

from croupier.client.auditor import Auditor
from croupier.client.collusion import Collusion
from croupier.journal import BlockingJournal
from croupier.phh.files import parse_hands
from croupier.v1 import action_pb2
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.collusion_pb2 import RULING_CLEARED
from croupier_auditor.collusion.analysis import Analysis
from croupier_auditor.collusion.hands import FOLDS
from croupier_auditor.collusion.holdem_events import LogReader
from croupier_auditor.collusion.phh_hands import hand_of
from croupier_auditor.collusion.report import rank
from croupier_auditor.collusion.tally import Tally
from croupier_auditor.collusion.verdicts import Verdicts
from croupier_auditor.live import collusion_watch
from croupier_auditor.live.collusion_worker import analyse
from croupier_auditor.offline.exports import HandHistories
from croupier_auditor.offline.source import connect
from tests.auditor.conftest import builder  # noqa: F401
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM, InMemory, JournalBuilder
from tests.auditor.test_physical import PhysicalTable
from tests.auditor.test_tournaments import event  # noqa: F401
from tests.games.physical.driver import KEYED, SHOE
from tests.support.waiting import eventually


@pytest.fixture
def journal(builder):  # noqa: F811
    return builder


def pages_of(journal):
    return InMemory(journal.logs, journal.heads, journal.checkpoints, 0).pages


def hands_in(journal, *, hidden_cards=True):
    open_seal = journal.seal.open if hidden_cards else None
    return [
        hand
        for log, reader in Analysis().readers.items()
        for hand in reader.hands(journal.logs[log], open_seal)
    ]


def dump(table, hands):
    """The first player raises to 20, and folds to the second's least raise."""
    giver = table.table.seated[0].id
    for _ in range(hands):
        table.begin()
        while hand := table.table.hand:
            [sitting] = hand.waiting_for
            *_, stay, wager = hand.options(sitting)
            is_raised = hand.betting.bet_cents >= 20_00
            if is_raised and sitting == giver:
                table.act(sitting, action_pb2.ACTION_KIND_FOLD)
            elif is_raised or sitting == giver:
                table.act(sitting, wager.kind, amount_cents=max(wager.min_cents, 20_00))
            else:
                table.act(sitting, stay.kind)
        if table.table.sittings[giver].stack_cents < 100_00:
            table.buy(giver, 100_00)


async def report_of(services):
    client = Collusion(services.connect("auditor", services.token(ROLE_AUDITOR)))
    while (answer := await client.report()).behind:
        pass
    return answer.report


def open_pairs():
    return REGISTRY.get_sample_value("croupier_collusion_open_pairs")


def test_the_journal_gives_the_hands_that_its_histories_do(journal):
    for seed in HOLDEM, "holdem-pot-limit", "holdem-fixed-limit", GRAND_PRIX:
        journal.open(seed, players=3).play(12)
    journal.close().verify(observer=HandHistories(written := io.BytesIO()))
    histories = [hand_of(each.fields, "", "") for each in parse_hands(written.getvalue().decode())]

    def essence(hands):
        return {(h.source, h.name): (h.players, h.acts, h.cards, h.board, h.is_open) for h in hands}

    assert essence(hands_in(journal)) == essence(histories)
    assert len(histories) == 36


def test_without_the_auditors_key_only_shown_cards_are_known(journal):
    journal.open(HOLDEM).play(20)
    blind = hands_in(journal, hidden_cards=False)
    for hand, known in zip(blind, hands_in(journal), strict=True):
        assert not hand.is_open
        assert all(
            cards in (b"", real) for cards, real in zip(hand.cards, known.cards, strict=True)
        )
    assert any(any(hand.cards) for hand in blind)


@pytest.mark.parametrize("cards", [SHOE, KEYED])
def test_a_shoes_cards_are_all_known_and_keyed_ones_only_if_shown(journal, cards):
    table = PhysicalTable(journal, HOLDEM, cards)
    table.mishaps = 0.1
    table.play(30)
    hands = hands_in(journal)
    assert len(hands) == sum(entry.kind == "showdown" for entry in table.entries) > 5
    assert {hand.is_open for hand in hands} == {cards == SHOE}
    for hand in hands:
        folded = [place for _, place, cost in hand.acts if cost == FOLDS]
        assert all(bool(hand.cards[place]) == (cards == SHOE) for place in folded)
    (tally := Tally()).add(hands)
    assert rank(tally).pairs_tested == 3


def test_it_goes_on_from_the_middle_of_a_hand_and_leaves_out_a_void(journal):
    table, resumed, whole = journal.open(HOLDEM), Analysis(), Analysis()
    for ends_in_void in False, True, False:
        table.play(3).begin()
        table.move()
        resumed.read(pages_of(journal), journal.seal.open)
        resumed = Analysis.load(resumed.dump())
        if ends_in_void:
            table.void()
    whole.read(pages_of(journal), journal.seal.open)
    assert (resumed.readers, resumed.tally.hands) == (whole.readers, 9)
    assert resumed.tally.keys.tolist() == whole.tally.keys.tolist()
    assert resumed.tally.amounts.tolist() == whole.tally.amounts.tolist()


def test_an_impossible_hand_is_left_out_and_stops_nothing(journal):
    def repeat_a_card(table, fact):
        if fact.event.HasField("showdown") and fact.event.hand == 2:
            fact.event.showdown.board = bytes(5)

    journal.dealer_cheat = repeat_a_card
    journal.open(HOLDEM).play(3)
    assert [hand.name for hand in hands_in(journal)] == ["1", "3"]


async def test_the_service_flags_unasked_and_keeps_its_verdicts(journal, services, monkeypatch):
    monkeypatch.setattr(collusion_watch, "_LEAST_REST_S", 0.1)
    # At the lowest priority, a busy machine might never run it.
    monkeypatch.setattr(collusion_watch, "lower_priority", lambda pid: None)
    table = journal.open(HOLDEM, players=2)
    dump(table, 14)
    journal.close().store(services.database)
    auditor = await services.start("auditor")
    await eventually(lambda: open_pairs() == 1)

    [pair] = (await report_of(services)).flagged
    client = Collusion(services.connect("auditor", services.token(ROLE_AUDITOR)))
    verdict = await client.record_verdict(*pair.players, RULING_CLEARED, "A lesson")
    assert open_pairs() == 0
    reports = Auditor(services.connect("auditor", services.token(ROLE_AUDITOR)))
    await reports.caught_up()
    day = (await reports.calendar()).day_of(verdict.time_ms)
    notes = [
        each
        for each in (await reports.report(str(day))).significant_events
        if "lesson" in each.detail
    ]
    assert sorted(each.subject for each in notes) == verdict.players
    await services.stop(auditor)
    await services.start("auditor")
    [pair] = (await report_of(services)).flagged
    assert (pair.verdict.reason, pair.open, pair.shared_hands) == ("A lesson", False, 14)

    dump(table, 60)
    journal.settle()
    journal.store(services.database)
    await eventually(lambda: open_pairs() == 1)


async def test_a_restarted_auditor_goes_on_from_its_counts_and_counts_no_hand_twice(
    journal, services
):
    table, tally, reader = journal.open(HOLDEM, players=2), Tally(), LogReader()

    def store():
        journal.settle()
        tally.add(reader.hands(journal.logs[table.log], journal.seal.open))
        journal.store(services.database)

    dump(table, 14)
    table.begin()
    table.move()
    store()
    auditor = await services.start("auditor")
    before = await report_of(services)
    await services.stop(auditor)

    # The hand that was open ends, and more are played, while no auditor runs.
    while table.table.hand:
        table.move()
    dump(table, 6)
    store()
    await services.start("auditor")
    stored = await Collusion(services.connect("auditor", services.token(ROLE_AUDITOR))).report(
        catch_up=False
    )
    assert (stored.report, stored.behind, before.hands) == (before, True, 14)

    assert await report_of(services) == Verdicts().applied_to(rank(tally))
    assert (tally.hands, open_pairs()) == (21, 1)


async def test_an_analysis_of_another_history_is_made_again(journal, services, postgres, tmp_path):
    other = JournalBuilder(journal.keys, tmp_path / "other")
    dump(other.open(HOLDEM, players=2), 14)
    with postgres.database() as lost, connect(lost.dsn()) as connection:
        other.store(lost)
        analyse(BlockingJournal(connection, None), journal.seal, other.heads)
        [row] = lost.run(
            "SELECT layout, heads::text, report, analysis FROM croupier.audit_collusion"
        )
    services.database.run("INSERT INTO croupier.audit_collusion VALUES (true, %s, %s, %s, %s)", row)
    journal.open(HOLDEM).play(30)
    journal.close().store(services.database)
    await services.start("auditor")
    report = await report_of(services)
    assert (report.hands, report.players) == (30, 3)


async def test_a_tournaments_hands_are_analysed(event):  # noqa: F811
    services = event.harness.services
    await event.create(once=True)
    players = await event.enter(*"abc")
    await eventually(event.shove)
    await event.harness.start("auditor")
    report = await report_of(services)
    assert (report.hands, report.blind_hands) == (event.harness.rows("showdown"), 0)
    assert (report.players, report.pairs_tested) == (len(players), 3)
