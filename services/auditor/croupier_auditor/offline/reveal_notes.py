"""An export of hidden cards is made without the service, and yet is in the audit log first."""

import asyncio
import secrets
from collections.abc import Iterator
from pathlib import Path

from google.protobuf.message import DecodeError

from croupier.journal import AUDIT_LOG, Journal, Writer
from croupier.refusals import Refused
from croupier.runtime.control import Control
from croupier.runtime.errors import SetupError
from croupier.runtime.security.identity import OWNER, Tokens, now_ms
from croupier.runtime.security.keys import Keys
from croupier.runtime.security.private_files import write_private
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.audit_log_pb2 import AuditEvent, CardsRevealed
from croupier_auditor.queries.history import HistoryReason

PATIENCE_S = 30.0

_POLL_S = 0.2
_RECORDED = """
    SELECT 1 FROM croupier.journal WHERE log = 'audit' AND position > %s AND body = %s LIMIT 1
"""


async def looker(dsn: str, keys: Keys, token: str) -> str:
    """Whose look it is: the token's bearer, by the rule of `GetHand`, or else the keys' owner."""
    if not token:
        return OWNER
    async with Journal.connect(dsn, connections=1) as journal:
        control = Control(journal)
        await control.catch_up()
    caller = Tokens(keys.token_public_keys, control.revocations.why_ended).verify(token)
    if caller.role != ROLE_AUDITOR:
        raise Refused(HistoryReason.ONLY_AUDITORS)
    return caller.subject


async def record_look(dsn: str, checkpoints: Path, look: CardsRevealed) -> None:
    """Returns once the audit log has it.

    A running auditor holds that log, so it is left a note. Otherwise the entry is added from here.
    """
    body = AuditEvent(cards_revealed=look).SerializeToString()
    note = checkpoints / f"look-{secrets.token_hex(8)}.pb"
    async with Writer.connect(dsn) as writer:
        await writer.renew()
        for chain in await writer.take([AUDIT_LOG], now_ms()):
            await writer.append([chain.add("cards_revealed", now_ms(), body)])
            return
    async with Journal.connect(dsn, connections=1) as journal:
        after = (await journal.heads())[AUDIT_LOG].position
        write_private(note, look.SerializeToString())
        try:
            async with asyncio.timeout(PATIENCE_S):
                while not await journal.rows(_RECORDED, (after, body)):
                    await asyncio.sleep(_POLL_S)
        except TimeoutError:
            note.unlink(missing_ok=True)
            raise SetupError(
                f"No card was exported, since the auditor did not record the look. {checkpoints}"
                " must be its own folder of checkpoints, and not a copy"
            ) from None


def note_files(checkpoints: Path) -> list[Path]:
    """The notes that wait in a folder of checkpoints."""
    return sorted(checkpoints.glob("look-*.pb"))


def take_notes(checkpoints: Path) -> Iterator[CardsRevealed]:
    """A note is removed only when its taker comes back for the next."""
    for file in note_files(checkpoints):
        try:
            look = CardsRevealed.FromString(file.read_bytes())
        except FileNotFoundError:
            continue
        except DecodeError:
            look = CardsRevealed(reason="an export, whose note was damaged")
        yield look
        file.unlink(missing_ok=True)
