"""What a superuser of a test's own database can do to its journal, with none of the keys."""

from croupier.journal import LEDGER_LOG, START, Chain, Head
from croupier.ledger import accounts
from croupier.ledger.postings import postings_of
from croupier.runtime.wall_clock import now_ms
from croupier.v1.ledger_pb2 import LedgerEvent


def chain_at_end(database, log):
    query = "SELECT position, hash FROM croupier.journal WHERE log = %s ORDER BY 1 DESC LIMIT 1"
    rows = database.run(query, (log,))
    return Chain(log, Head(*rows[0]) if rows else START)


def insert(database, entry, voucher=b""):
    values = ", ".join(["%s"] * 11)
    new_log = "INSERT INTO croupier.logs VALUES (%s, 'croupier_dealer') ON CONFLICT DO NOTHING"
    database.run(new_log, (entry.log,))
    database.run(f"INSERT INTO croupier.journal VALUES ({values})", (*entry, voucher))
    return entry


def forge(database, log, kind, body=b"", **columns):
    """Appends an entry whose hash is right."""
    return insert(database, chain_at_end(database, log).add(kind, now_ms(), body, **columns))


def forge_deposit(database, player_id, cents):
    """Appends a deposit that breaks no rule, as the next line of the player's statement."""
    stream = accounts.player(player_id)
    query = "SELECT version, body FROM croupier.journal WHERE stream = %s ORDER BY 1 DESC LIMIT 1"
    [(version, last)] = database.run(query, (stream,))
    event = LedgerEvent(player_id=player_id, cash_deposited={"amount_cents": cents})
    event.available_cents = LedgerEvent.FromString(last).available_cents + cents
    for account, amount_cents in postings_of(event):
        event.postings.add(account=account, amount_cents=amount_cents)
    body = event.SerializeToString()
    return forge(database, LEDGER_LOG, "cash_deposited", body, stream=stream, version=version + 1)


def change(database, statement, params=None):
    """Runs an UPDATE or a DELETE of the journal."""
    database.run("ALTER TABLE croupier.journal DISABLE TRIGGER append_only")
    database.run(statement, params)
    database.run("ALTER TABLE croupier.journal ENABLE ALWAYS TRIGGER append_only")
