"""Reading ahead gives what reading each hand by itself gives."""

import pytest

from croupier.journal import Journal
from croupier_auditor.queries import hands_in_order
from croupier_auditor.queries.archived_index import ArchivedIndex
from croupier_auditor.queries.hand_replay import recall
from croupier_auditor.queries.hands_in_order import HandsInOrder
from croupier_auditor.queries.history import History
from tests.auditor.journal_builder import HOLDEM
from tests.auditor.test_past_hands import show


async def read(history, table_id, number):
    table, hand = await history.hand(table_id, number)
    shows = await history.shows_after(hand[-1].fact.event)
    events = await history.hand_events(table_id, hand[0].entry.version, hand[-1].entry.version)
    return recall(table, hand, b"", shows=shows), events


@pytest.mark.parametrize("tables_kept", [1, 2])
async def test_hands_are_the_same_however_they_are_reached(
    builder, database, monkeypatch, tables_kept
):
    monkeypatch.setattr(hands_in_order, "_TABLES_KEPT", tables_kept)
    monkeypatch.setattr(hands_in_order, "_MOST_READ_AHEAD", 30)
    tables = builder.open(HOLDEM), builder.open(HOLDEM, "elsewhere")
    for _ in range(40):
        for table in tables:
            table.play(1)
            for sitting in list(table.table.finished.unshown)[:1]:
                show(table, sitting, table.deck.secret)
    builder.close().store(database)
    # Neighbours, short and long gaps, a repeat, a step back, and the last hand.
    asked = [(each.id, hand) for hand in (1, 2, 3, 7, 8, 35, 35, 9, 39, 40) for each in tables]
    asked += [(HOLDEM, hand) for hand in range(10, 20)]

    async with Journal.connect(database.dsn("auditor")) as journal:
        archived = ArchivedIndex(journal)
        in_order = HandsInOrder(journal, archived)
        hands = [await read(in_order, *each) for each in asked]
        assert hands == [await read(History(journal, archived), *each) for each in asked]

    assert [(hand.summary.table_id, hand.summary.hand) for hand, _ in hands] == asked
    assert any(events[-1].HasField("hand_shown") for _, events in hands)
