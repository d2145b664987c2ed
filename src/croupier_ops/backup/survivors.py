"""Reading the databases that a restore replaces, for what they hold and the backup does not."""

from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager, suppress
from typing import NamedTuple

from croupier.journal import (
    LEDGER_LOG,
    Head,
    Journal,
)
from croupier.runtime.security.keys import Keys
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_ops.backup.lost_history import (
    LostHistory,
    last_shared,
    read_lost,
)
from croupier_ops.backup.old_database import READ_ERRORS
from croupier_ops.errors import UsageError
from croupier_wallet.books.personal_data import (
    NewPerson,
    secret_digest,
)
from croupier_wallet.identity.secret_proofs import is_bound

_SETTING_A_SECRET = ("account_opened", "staff_added", "secret_changed")

# The last two are read by way of JSON, since an old database of release 0.1.0 lacks them.
_PEOPLE = """
    SELECT id, name, secret_hash, card_number, birth_date, document,
        coalesce(to_jsonb(people) ->> 'nickname', ''),
        decode(substr(coalesce(to_jsonb(people) ->> 'secret_tag', ''), 3), 'hex')
    FROM croupier.people WHERE id = ANY(%s)
"""


class Survivor(NamedTuple):
    """What one old database holds and the backup does not."""

    shared: Head
    lost: LostHistory
    people: dict[str, NewPerson]


# Given a restore's checkpoint, connects to the database that it replaced, if that was kept.
Replaced = Callable[[int], AbstractAsyncContextManager[Journal | None]]


async def read_survivors(
    journal: Journal,
    keys: Keys,
    end: Head,
    old: Journal | None,
    replaced: Replaced,
    kinds: Collection[str],
) -> tuple[list[Survivor], bool]:
    """Reads `old`, and each database that an earlier restore in it could not read.

    Gives them oldest first, and whether none is missing.
    """
    if old is None:
        return [], False
    newest = await _read_survivor(journal, keys, end, old, kinds)
    survivors, is_whole = [], True
    for checkpoint in newest.lost.partial_restores:
        found: tuple[list[Survivor], bool] = [], False
        with suppress(UsageError, *READ_ERRORS):
            async with replaced(checkpoint) as earlier:
                found = await read_survivors(journal, keys, end, earlier, replaced, kinds)
        survivors += found[0]
        is_whole &= found[1]
    return [*survivors, newest], is_whole


async def _read_survivor(
    journal: Journal, keys: Keys, end: Head, old: Journal, kinds: Collection[str]
) -> Survivor:
    shared = await last_shared(journal, old)
    if not shared.position and end.position and (await old.heads())[LEDGER_LOG].position:
        raise UsageError("The old database has no ledger entry in common with the backup")
    lost = await read_lost(old, shared, kinds)
    ids = [subject_of(each.event) for each in lost.events]
    rows = await old.rows(_PEOPLE, (ids,))
    people = {row[0]: NewPerson(*row[:-1]) for row in rows}
    # Events of release 0.1.0 name no secret, so they are given the one that is known to be true.
    trusted = {
        id_: secret_hash
        for id_, _, secret_hash, *_, tag in rows
        if not old.checks_vouchers or is_bound(keys, id_, secret_hash, tag, "")
    }
    for entry, event, _ in lost.events:
        if entry.kind in _SETTING_A_SECRET and not event.secret_digest:
            event.secret_digest = secret_digest(
                subject_of(event), trusted.get(subject_of(event), "")
            )
    return Survivor(shared, lost, people)


def subject_of(event: LedgerEvent) -> str:
    """The player, member of staff or terminal that an event is about, if any."""
    fact = getattr(event, event.WhichOneof("fact") or "")
    return event.player_id or getattr(fact, "staff_id", "") or getattr(fact, "id", "")
