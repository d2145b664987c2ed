"""Adding terminals, enrolling them and fixing them to a seat."""

import hmac
import re
import secrets
from functools import partial

from croupier.durations import DAY_MS
from croupier.refusals import Refused
from croupier.runtime.host import Host
from croupier.runtime.limits import MAX_NAME_CHARS, check_id, check_text
from croupier.runtime.security.identity import Caller
from croupier.v1 import identity_pb2 as pb
from croupier.v1.access_pb2 import ROLE_SHOE, ROLE_TERMINAL
from croupier_wallet.books import roster
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.state import table_keys
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.rpc.commands import (
    make_command,
    run_command,
)
from croupier_wallet.rpc.sessions import Sessions, with_fixed_place

# A terminal's token lasts until it is revoked. A century covers even one that was enrolled while
# the clock said 1970.
TERMINAL_TOKEN_MS = 100 * 365 * DAY_MS


class TerminalCalls:
    def __init__(self, host: Host, command_loop: CommandLoop, sessions: Sessions) -> None:
        self._keys, self._command_loop, self._sessions = host.keys, command_loop, sessions

    async def AddTerminal(
        self, request: pb.AddTerminalRequest, caller: Caller
    ) -> pb.AddTerminalResponse:
        name = check_text("name", request.name, MAX_NAME_CHARS).strip()
        table_id = request.shoe_table_id and check_id("shoe_table_id", request.shoe_table_id)
        terminal_id = roster.TERMINAL + secrets.token_hex(6)
        command = make_command(
            caller.subject,
            request.request_id,
            ("AddShoe", name, table_id) if table_id else ("AddTerminal", name),
            partial(roster.add_terminal, terminal_id, name, shoe_table_id=table_id),
        )
        entry, event = await run_command(
            self._command_loop, command, table_keys(table_id), catch_up=bool(table_id)
        )
        return pb.AddTerminalResponse(
            terminal_id=event.terminal_added.id,
            code="-".join(re.findall("....", self._code(event.terminal_added.id))),
            code_expires_ms=entry.time_ms + roster.ENROLMENT_CODE_MS,
        )

    async def Enrol(self, request: pb.EnrolRequest, caller: Caller) -> pb.EnrolResponse:
        code = re.sub(r"[\s-]", "", request.code).lower()
        terminal_id = roster.TERMINAL + code[:12]
        if not hmac.compare_digest(code.encode(), self._code(terminal_id).encode()):
            raise Refused(WalletReason.BAD_ENROLMENT_CODE)
        # Store only a digest of the request id. Anyone with the id and the code could repeat the
        # request and get the terminal's token.
        request_id = self._keys.identity_digest(check_id("request_id", request.request_id)).hex()
        command = make_command(
            terminal_id, request_id, ("Enrol",), partial(roster.enrol, terminal_id)
        )

        def enrol(ledger_writer: LedgerWriter) -> Caller:
            if command.request not in ledger_writer.batch.outcomes:
                # Try the decision first, so that a refusal is raised and not stored. Otherwise a
                # caller with a spent code and no token could fill the ledger.
                command.decide(ledger_writer.books, ledger_writer.now_ms)
            issued_ms = ledger_writer.execute(command).entry.time_ms
            added = ledger_writer.books.floor.terminals[terminal_id]
            role = ROLE_SHOE if added.is_shoe else ROLE_TERMINAL
            expires_ms = issued_ms + TERMINAL_TOKEN_MS
            terminal = Caller(terminal_id, role, added.name, "", "", issued_ms, expires_ms)
            return with_fixed_place(terminal, ledger_writer.books)

        terminal = await self._command_loop.submit(enrol, requests=[command.request])
        return pb.EnrolResponse(session=self._sessions.session_of(terminal))

    async def FixTerminal(
        self, request: pb.FixTerminalRequest, caller: Caller
    ) -> pb.FixTerminalResponse:
        terminal_id = check_id("terminal_id", request.terminal_id)
        table_id = request.table_id and check_id("table_id", request.table_id)
        command = make_command(
            caller.subject,
            request.request_id,
            ("FixTerminal", terminal_id, table_id, request.seat),
            partial(roster.fix_terminal, terminal_id, table_id, request.seat),
        )
        await run_command(self._command_loop, command, table_keys(table_id), catch_up=True)
        return pb.FixTerminalResponse()

    async def ListTerminals(
        self, request: pb.ListTerminalsRequest, caller: Caller
    ) -> pb.ListTerminalsResponse:
        def read(ledger_writer: LedgerWriter) -> pb.ListTerminalsResponse:
            response = pb.ListTerminalsResponse()
            for key, each in ledger_writer.books.floor.terminals.items():
                response.terminals.add(
                    terminal_id=key,
                    name=each.name,
                    enrolled=each.enrolled,
                    revoked=each.revoked,
                    fixed_table=each.fixed_table,
                    fixed_seat=each.fixed_seat,
                    is_shoe=each.is_shoe,
                )
            return response

        return await self._command_loop.submit(read)

    def _code(self, terminal_id: str) -> str:
        """A terminal's enrolment code. It derives from the floor's key, so it is never stored."""
        proof = self._keys.identity_digest(f"enrolment/{terminal_id}").hex()[:16]
        return terminal_id.removeprefix(roster.TERMINAL) + proof
