"""IdentityService: signing in and out, staff and terminals."""

import hmac
import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from croupier.durations import DAY_MS, MINUTE_MS
from croupier.refusals import CallReason, Refused
from croupier.runtime.host import Host
from croupier.runtime.limits import MAX_NAME_CHARS, check_id, check_text
from croupier.runtime.security.identity import NOBODY, Caller
from croupier.v1 import identity_pb2 as pb
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_PLAYER, ROLE_SHOE, ROLE_TERMINAL, Role
from croupier.v1.cage_pb2 import PlayerDetails
from croupier.v1.ledger_pb2 import LedgerEvent, SessionMark
from croupier_wallet.books import roster
from croupier_wallet.books.ledger_writer import Command, Decision, LedgerWriter
from croupier_wallet.books.personal_data import NewPerson, NewSecret
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.state import Books, table_keys
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.identity.people import People
from croupier_wallet.rpc.commands import (
    make_command,
    player_keys,
    request_key,
    run_command,
    with_approval,
)
from croupier_wallet.rpc.credentials import Credentials, check_password, check_pin
from croupier_wallet.rpc.secret_commands import SecretCommands
from croupier_wallet.rpc.validation import target_player

IDLE_MS = 15 * MINUTE_MS
# A terminal's token lasts until it is revoked. A century covers even one that was enrolled while
# the clock said 1970.
TERMINAL_TOKEN_MS = 100 * 365 * DAY_MS

_USERNAME = re.compile("[a-z0-9][a-z0-9._-]{0,39}")


class IdentityServicer:
    def __init__(
        self, host: Host, command_loop: CommandLoop, people: People, credentials: Credentials
    ) -> None:
        self._keys, self._issuer, self._command_loop = (
            host.keys,
            host.keys.token_issuer(),
            command_loop,
        )
        self._people, self._credentials = people, credentials
        self._tokens, self._revocations = host.tokens, host.control.revocations
        self._secret_commands = SecretCommands(host.keys, command_loop)

    async def SignIn(self, request: pb.SignInRequest, caller: Caller) -> pb.SignInResponse:
        if request.HasField("staff"):
            person = await self._people.details(_staff_id(request.staff.username))
            signed_in = await self._sign_in(person, request.staff.password, "", caller)
        elif not request.HasField("player"):
            raise Refused(CallReason.BAD_FIELD, "give a card and PIN, or a username and password")
        elif caller.role != ROLE_TERMINAL:
            raise Refused(WalletReason.TERMINAL_NEEDED)
        else:
            card_number = check_text("card_number", request.player.card_number.strip())
            person = await self._people.holder_of(card_number)
            signed_in = await self._sign_in(person, request.player.pin, caller.subject, caller)
        return pb.SignInResponse(session=self._session(signed_in))

    async def RenewSession(
        self, request: pb.RenewSessionRequest, caller: Caller
    ) -> pb.RenewSessionResponse:
        # The new token keeps the sign-in's control-log position, so a revocation since then covers
        # it too.
        renewed = self._by_todays_clock(caller)
        expires_ms = min(self._command_loop.now_ms() + IDLE_MS, _session_ends_ms(renewed))
        renewed = await self._as_now_fixed(replace(renewed, expires_ms=expires_ms))
        return pb.RenewSessionResponse(session=self._session(renewed))

    async def RenewTerminal(
        self, request: pb.RenewTerminalRequest, caller: Caller
    ) -> pb.RenewTerminalResponse:
        # The token keeps its times, so a renewal neither lengthens it nor escapes a revocation.
        return pb.RenewTerminalResponse(session=self._session(await self._as_now_fixed(caller)))

    async def SignOut(self, request: pb.SignOutRequest, caller: Caller) -> pb.SignOutResponse:
        mark = SessionMark(
            session=caller.session, terminal_id=caller.terminal, ends_ms=_session_ends_ms(caller)
        )
        player_id = caller.subject if caller.role == ROLE_PLAYER else ""
        event = LedgerEvent(player_id=player_id, actor_id=caller.subject, signed_out=mark)
        await self._command_loop.submit(lambda ledger_writer: ledger_writer.record(event))
        return pb.SignOutResponse()

    async def SetPin(self, request: pb.SetPinRequest, caller: Caller) -> pb.SetPinResponse:
        player_id = target_player(request.player_id, caller)
        person = await self._people.details(player_id)
        if not (person and person.card_number):
            raise Refused(WalletReason.NO_SUCH_PLAYER, f"{player_id} has no card")
        pin = check_pin(request.pin)
        await self._change_secret(caller, request.request_id, player_id, pin, request.old_pin)
        return pb.SetPinResponse()

    async def SetPassword(
        self, request: pb.SetPasswordRequest, caller: Caller
    ) -> pb.SetPasswordResponse:
        staff_id = _staff_id(request.username)
        if staff_id != caller.subject and caller.role != ROLE_ADMINISTRATOR:
            raise Refused(WalletReason.NOT_YOUR_ACCOUNT)
        password, old = check_password(request.password), request.old_password
        await self._change_secret(
            caller, request.request_id, staff_id, password, old, request.approver_token
        )
        return pb.SetPasswordResponse()

    async def AddStaff(self, request: pb.AddStaffRequest, caller: Caller) -> pb.AddStaffResponse:
        staff_id = _staff_id(request.username)
        name = check_text("name", request.name, MAX_NAME_CHARS).strip()
        key = request_key(caller.subject, request.request_id)
        secret_hash = await self._credentials.hash(check_password(request.password), key)
        command = make_command(
            caller.subject,
            request.request_id,
            ("AddStaff", staff_id, name, request.role),
            self._signed(
                caller, request.approver_token, partial(roster.add_staff, staff_id, request.role)
            ),
            NewPerson(staff_id, name, secret_hash),
        )
        await self._secret_commands.submit(command, [secret_hash])
        return pb.AddStaffResponse(staff_id=staff_id)

    async def SetRole(self, request: pb.SetRoleRequest, caller: Caller) -> pb.SetRoleResponse:
        staff_id = _staff_id(request.username)
        decide = partial(roster.set_role, staff_id, request.role)
        command = make_command(
            caller.subject,
            request.request_id,
            ("SetRole", staff_id, request.role),
            self._signed(caller, request.approver_token, decide),
        )
        await run_command(self._command_loop, command)
        return pb.SetRoleResponse()

    async def ListStaff(self, request: pb.ListStaffRequest, caller: Caller) -> pb.ListStaffResponse:
        def read(ledger_writer: LedgerWriter) -> list[pb.StaffDetails]:
            return [
                pb.StaffDetails(staff_id=key, role=Role.ValueType(each.role), revoked=each.revoked)
                for key, each in sorted(ledger_writer.books.floor.staff.items())
            ]

        staff = await self._command_loop.submit(read)
        names = await self._people.names([member.staff_id for member in staff])
        for member in staff:
            member.name = names.get(member.staff_id, "")
        return pb.ListStaffResponse(staff=staff)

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
            return _fixed(terminal, ledger_writer.books)

        terminal = await self._command_loop.submit(enrol, requests=[command.request])
        return pb.EnrolResponse(session=self._session(terminal))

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

    async def Revoke(self, request: pb.RevokeRequest, caller: Caller) -> pb.RevokeResponse:
        subject = check_id("subject", request.subject)
        reason = check_text("reason", request.reason, empty=True)
        if subject.startswith(roster.STAFF) and caller.role != ROLE_ADMINISTRATOR:
            raise Refused(CallReason.ROLE_NOT_ALLOWED, "only an administrator revokes staff")
        command = make_command(
            caller.subject,
            request.request_id,
            ("Revoke", subject, reason),
            partial(roster.revoke, subject, reason),
        )
        await run_command(self._command_loop, command, player_keys(subject))
        return pb.RevokeResponse()

    async def _sign_in(
        self, person: PlayerDetails | None, secret: str, terminal_id: str, caller: Caller
    ) -> Caller:
        subject, name = (person.player_id, person.name) if person else ("", "")
        matched = await self._credentials.verify(subject, secret, has_token=caller is not NOBODY)
        session = secrets.token_urlsafe(12)
        command = Command("", b"", subject, partial(roster.sign_in, subject, session, terminal_id))

        def sign_in(ledger_writer: LedgerWriter) -> tuple[Caller, int]:
            entry, event = ledger_writer.execute(command)
            ends_ms = entry.time_ms + IDLE_MS
            who = Caller(subject, ROLE_PLAYER, name, session, terminal_id, entry.time_ms, ends_ms)
            if not terminal_id:
                staff = ledger_writer.books.floor.staff[subject]
                who = replace(
                    who,
                    role=Role.ValueType(staff.role),
                    expires_ms=event.signed_in.ends_ms,
                    password_set_by=roster.password_setter(ledger_writer.books.floor, subject),
                )
            return _fixed(who, ledger_writer.books), ledger_writer.control.position

        signed_in, position = await self._command_loop.submit(sign_in, player_keys(subject))
        origin = self._revocations.origin(subject, position)
        # Check that the secret did not change while it was being verified. A change after this
        # point revokes the session.
        if not await self._people.still_has(subject, matched):
            raise Refused(WalletReason.BAD_CREDENTIALS)
        return replace(signed_in, origin=origin)

    async def _as_now_fixed(self, caller: Caller) -> Caller:
        return await self._command_loop.submit(lambda it: _fixed(caller, it.books))

    def _by_todays_clock(self, caller: Caller) -> Caller:
        """Moves a token's times by the steps that the clock has made since it was issued."""
        if not caller.origin:
            return caller
        steps_ms = self._revocations.clock_steps_ms
        moved_ms = steps_ms - caller.origin.clock_steps_ms
        return replace(
            caller,
            issued_ms=caller.issued_ms + moved_ms,
            expires_ms=caller.expires_ms + moved_ms,
            origin=caller.origin._replace(clock_steps_ms=steps_ms),
        )

    async def _change_secret(
        self,
        caller: Caller,
        request_id: str,
        subject: str,
        secret: str,
        old_secret: str,
        approver_token: str = "",
    ) -> None:
        key = request_key(caller.subject, request_id)
        # Verify the old secret, except on a retry: by then it has been replaced.
        if subject == caller.subject and not await self._secret_commands.is_answered(key):
            await self._credentials.verify(subject, old_secret)
        hashes = [await self._credentials.hash(each, key) for each in (secret, old_secret) if each]
        command = make_command(
            caller.subject,
            request_id,
            ("ChangeSecret", subject),
            self._signed(caller, approver_token, partial(roster.change_secret, subject)),
            NewSecret(subject, hashes[0]),
        )
        await self._secret_commands.submit(command, hashes, player_keys(subject))

    def _signed(
        self,
        caller: Caller,
        approver_token: str,
        decide: Callable[[roster.Signers, Books, int], Sequence[LedgerEvent]],
    ) -> Decision:
        """Passes a decision its signers. The approver is optional: the roster may need none."""

        def with_approver(approver_id: str, books: Books, now_ms: int) -> Sequence[LedgerEvent]:
            return decide(roster.Signers(caller.subject, approver_id), books, now_ms)

        if approver_token:
            return with_approval(self._tokens, approver_token, caller, with_approver)
        return partial(with_approver, "")

    def _session(self, caller: Caller) -> pb.Session:
        return pb.Session(
            token=self._issuer.sign(caller),
            subject=caller.subject,
            role=caller.role,
            name=caller.name,
            expires_ms=caller.expires_ms,
            fixed_table=caller.fixed_table,
            fixed_seat=caller.fixed_seat,
        )

    def _code(self, terminal_id: str) -> str:
        """A terminal's enrolment code. It derives from the floor's key, so it is never stored."""
        proof = self._keys.identity_digest(f"enrolment/{terminal_id}").hex()[:16]
        return terminal_id.removeprefix(roster.TERMINAL) + proof


def _staff_id(username: str) -> str:
    username = username.strip().lower().removeprefix(roster.STAFF)
    if not _USERNAME.fullmatch(username):
        detail = "a username is 1 to 40 letters, digits, dots, hyphens and underscores"
        raise Refused(CallReason.BAD_FIELD, detail)
    return roster.STAFF + username


def _fixed(caller: Caller, books: Books) -> Caller:
    """Puts in a terminal's or a player's token where the terminal is fixed."""
    terminal = books.floor.terminals.get(caller.terminal or caller.subject)
    if terminal is None:
        return caller
    return replace(caller, fixed_table=terminal.fixed_table, fixed_seat=terminal.fixed_seat)


def _session_ends_ms(caller: Caller) -> int:
    if not caller.session:
        raise Refused(WalletReason.NO_SESSION)
    return max(caller.expires_ms, caller.issued_ms + roster.PLAYER_SESSION_MS)
