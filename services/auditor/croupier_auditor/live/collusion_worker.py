"""One pass of the search for collusion: it loads the analysis, reads on, ranks and stores.

It is a process of its own, so that it holds up neither checkpoints nor the audit, and it ends, so
that its memory is given back.
"""

import pickle
import signal
import sys
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

import psycopg
from psycopg.types.json import Jsonb

from croupier.garbage_collection import collect_seldom
from croupier.journal import BlockingJournal, Entry, Head
from croupier.journal.archive import ArchiveError
from croupier.runtime.security.keys import Keys
from croupier.runtime.security.seals import AuditorSeal
from croupier_auditor.collusion.analysis import Analysis
from croupier_auditor.collusion.report import rank
from croupier_auditor.live import collusion_row as row
from croupier_auditor.offline.source import connect, read_pages

# Of each log in one pass, so that a long backlog is stored in steps.
_MOST_PAGES = 100


def analyse(journal: BlockingJournal, seal: AuditorSeal, heads: Mapping[str, Head]) -> None:
    def pages(log: str, after: int) -> Iterator[list[Entry]]:
        return islice(read_pages(journal, heads, log, after), _MOST_PAGES)

    analysis = _stored(journal, seal)
    analysis.read(pages, seal.open)
    report = seal.seal(rank(analysis.tally).SerializeToString(), row.REPORT)
    sealed, read = seal.seal(analysis.dump(), row.ANALYSIS), Jsonb(row.as_stored(analysis.heads))
    journal.connection.execute(row.STORE, (row.LAYOUT, read, report, sealed))


def _stored(journal: BlockingJournal, seal: AuditorSeal) -> Analysis:
    """The stored analysis, unless it read a history that a restore has since replaced."""
    rows = journal.connection.execute(row.READ_ANALYSIS, (row.LAYOUT,), binary=True).fetchall()
    if (saved := row.opened(seal, rows, row.ANALYSIS)) is None:
        return Analysis()
    analysis = Analysis.load(saved)
    read = {log: head for log, head in analysis.heads.items() if head.position}
    there = journal.at([(log, head.position) for log, head in read.items()])
    return analysis if {entry.log: entry.head for entry in there} == read else Analysis()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if not (request := sys.stdin.buffer.read()):
        return
    dsn, archive, keys, heads = pickle.loads(request)
    collect_seldom()
    try:
        with connect(dsn) as connection:
            analyse(BlockingJournal(connection, archive), Keys(Path(keys)).auditor_seal(), heads)
    except (psycopg.OperationalError, ArchiveError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
