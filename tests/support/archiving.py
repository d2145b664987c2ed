"""Archives any journal as the archiver would, but with no audit, for tests of its readers."""

import psycopg
from psycopg.conninfo import make_conninfo

from croupier.journal import BlockingJournal
from croupier.journal.archive.moving import add_file, write_file
from croupier.v1.archive_pb2 import ArchiveRecord
from croupier.v1.journal_pb2 import Citation

_HEADS = """
    SELECT DISTINCT ON (log) log, position, hash FROM croupier.journal ORDER BY log, position DESC
"""


def as_archiver(admin_dsn):
    return make_conninfo(admin_dsn, options="-c role=croupier_archiver")


def archive_all(admin_dsn, folder, keys, parts=None, held=lambda entry: False):
    """Moves everything into one more file, and gives its listing."""
    folder.mkdir(exist_ok=True)
    with psycopg.connect(as_archiver(admin_dsn), autocommit=True) as connection:
        journal = BlockingJournal(connection, folder)
        rows = connection.execute(_HEADS).fetchall()
        heads = [Citation(log=log, position=at, hash=hash_) for log, at, hash_ in rows]
        draft = folder / ".draft"
        with draft.open("wb") as out:
            record = ArchiveRecord(heads=heads)
            written = write_file(journal, out, record, parts or {}, held, keys)
        draft.rename(folder / written.listed.name)
        with connection.transaction():
            add_file(connection, written.read_back(journal), written)
        return written.listed
