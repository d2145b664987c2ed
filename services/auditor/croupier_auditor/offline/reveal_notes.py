"""Records an export of hidden cards in the audit log, before any card is written."""

import asyncio
import secrets
from collections.abc import Iterator
from pathlib import Path

from google.protobuf.message import DecodeError

from croupier.journal import AUDIT_LOG, Journal, Writer
from croupier.refusals import Refused
from croupier.roles import OWNER
from croupier.runtime.control import Control
from croupier.runtime.errors import SetupError
from croupier.runtime.security.identity import Tokens
from croupier.runtime.security.keys import Keys
from croupier.runtime.security.private_files import write_private
from croupier.runtime.wall_clock import now_ms
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.audit_log_pb2 import AuditEvent, CardsRevealed
from croupier_auditor.reasons import HistoryReason

PATIENCE_S = 30.0

_POLL_S = 0.05
_RECORDED = """
    SELECT * FROM croupier.journal WHERE log = 'audit' AND position > %s AND body = %s LIMIT 1
"""


async def revealer_id(dsn: str, keys: Keys, token: str) -> str:
    """Who reveals the cards: the token's bearer, who must be an auditor, or else the owner."""
    if not token:
        return OWNER
    async with Journal.connect(dsn, connections=1, keys=keys) as journal:
        control = Control(journal)
        await control.catch_up()
    caller = Tokens(keys.token_public_keys, control.revocations.why_ended).verify(token)
    if caller.role != ROLE_AUDITOR:
        raise Refused(HistoryReason.ONLY_AUDITORS)
    return caller.subject


async def record_reveal(dsn: str, keys: Keys, checkpoints: Path, reveal: CardsRevealed) -> None:
    """Returns once the reveal is in the audit log.

    If an auditor is running, it holds that log, so this leaves it a note in the folder of
    checkpoints. Otherwise this adds the entry itself.
    """
    body = AuditEvent(cards_revealed=reveal).SerializeToString()
    note = checkpoints / f"look-{secrets.token_hex(8)}.pb"
    async with Writer.connect(dsn, keys) as writer:
        await writer.renew()
        for chain in await writer.take([AUDIT_LOG], now_ms()):
            await writer.append([chain.add("cards_revealed", now_ms(), body)])
            return
        for forgery in writer.forgeries.values():
            raise SetupError(f"No card was exported, since the look cannot be recorded. {forgery}")
    async with Journal.connect(dsn, connections=1, keys=keys) as journal:
        after = (await journal.heads())[AUDIT_LOG].position
        write_private(note, reveal.SerializeToString())
        try:
            async with asyncio.timeout(PATIENCE_S):
                while not await journal.entries(_RECORDED, (after, body)):
                    await asyncio.sleep(_POLL_S)
        except TimeoutError:
            note.unlink(missing_ok=True)
            raise SetupError(
                f"No card was exported, since the auditor did not record the look. {checkpoints}"
                " must be its own folder of checkpoints, and not a copy"
            ) from None


def note_files(checkpoints: Path) -> list[Path]:
    """The notes of every kind that wait in a folder of checkpoints."""
    return sorted(checkpoints.glob("*.pb"))


def take_notes(checkpoints: Path) -> Iterator[CardsRevealed]:
    """Yields each waiting note, and deletes it only when the caller asks for the next."""
    for file in sorted(checkpoints.glob("look-*.pb")):
        try:
            reveal = CardsRevealed.FromString(file.read_bytes())
        except FileNotFoundError:
            continue
        except DecodeError:
            reveal = CardsRevealed(reason="an export, whose note was damaged")
        yield reveal
        file.unlink(missing_ok=True)
