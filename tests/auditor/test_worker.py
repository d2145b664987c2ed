"""The live audit's worker, run in this process so that its memory can be seen."""

import gc

from croupier.games.table import pit
from croupier.journal import BlockingJournal
from croupier.v1.table_pb2 import TABLE_STATUS_CLOSING, TABLE_STATUS_OPEN
from croupier_auditor.checks.table import TableCheck
from croupier_auditor.live.worker import AuditWorker
from croupier_auditor.offline.source import connect
from tests.auditor.journal_builder import BUY_IN_CENTS, HOLDEM, JournalBuilder


def tables_in_memory():
    gc.collect()
    return {each.table.id for each in gc.get_objects() if type(each) is TableCheck}


def test_a_closed_table_leaves_memory_and_is_checked_when_it_opens_again(database, keys, tmp_path):
    builder = JournalBuilder(keys, tmp_path)
    builder.open(HOLDEM, "stays-open").play(1)
    table = builder.open(HOLDEM, "closes").play(2)
    table.do(pit.set_status(table.table, TABLE_STATUS_CLOSING))
    with connect(database.dsn("auditor")) as connection:
        worker = AuditWorker(BlockingJournal(connection, None), keys, ())
        builder.close().store(database)
        assert not worker.check(builder.heads).findings
        assert tables_in_memory() & {"stays-open", "closes"} == {"stays-open"}

        table.do(pit.set_status(table.table, TABLE_STATUS_OPEN))
        for number in range(2):
            table.join(f"closes-{number}", 2 * BUY_IN_CENTS, post_blind=True)
        table.play(1)
        builder.close().store(database)
        batch = worker.check(builder.heads)
    assert not batch.findings
    assert [(row.table_id, row.hand) for row in batch.hands] == [("closes", 3)]
