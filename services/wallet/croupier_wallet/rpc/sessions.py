"""Signing in and out, and renewing and revoking tokens."""

import secrets
from dataclasses import replace
from functools import partial

from croupier.durations import MINUTE_MS
from croupier.refusals import CallReason, Refused
from croupier.runtime.host import Host
from croupier.runtime.limits import check_id, check_text
from croupier.runtime.security.identity import NOBODY, Caller
from croupier.v1 import identity_pb2 as pb
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR, ROLE_PLAYER, ROLE_TERMINAL, Role
from croupier.v1.cage_pb2 import PlayerDetails
from croupier.v1.ledger_pb2 import LedgerEvent, SessionMark
from croupier_wallet.books import roster
from croupier_wallet.books.ledger_writer import Command, LedgerWriter
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.state import Books
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.identity.people import People
from croupier_wallet.rpc.commands import (
    make_command,
    player_keys,
    run_command,
)
from croupier_wallet.rpc.credentials import Credentials
from croupier_wallet.rpc.validation import staff_id_of

IDLE_MS = 15 * MINUTE_MS


class Sessions:
    def __init__(
        self, host: Host, command_loop: CommandLoop, people: People, credentials: Credentials
    ) -> None:
        self._issuer, self._revocations = host.keys.token_issuer(), host.control.revocations
        self._command_loop, self._people, self._credentials = command_loop, people, credentials

    async def SignIn(self, request: pb.SignInRequest, caller: Caller) -> pb.SignInResponse:
        if request.HasField("staff"):
            person = await self._people.details(staff_id_of(request.staff.username))
            signed_in = await self._sign_in(person, request.staff.password, "", caller)
        elif not request.HasField("player"):
            raise Refused(CallReason.BAD_FIELD, "give a card and PIN, or a username and password")
        elif caller.role != ROLE_TERMINAL:
            raise Refused(WalletReason.TERMINAL_NEEDED)
        else:
            card_number = check_text("card_number", request.player.card_number.strip())
            person = await self._people.holder_of(card_number)
            signed_in = await self._sign_in(person, request.player.pin, caller.subject, caller)
        return pb.SignInResponse(session=self.session_of(signed_in))

    async def RenewSession(
        self, request: pb.RenewSessionRequest, caller: Caller
    ) -> pb.RenewSessionResponse:
        # The new token keeps the sign-in's control-log position, so a revocation since then covers
        # it too.
        renewed = self._by_todays_clock(caller)
        expires_ms = min(self._command_loop.now_ms() + IDLE_MS, _session_ends_ms(renewed))
        renewed = await self._as_now_fixed(replace(renewed, expires_ms=expires_ms))
        return pb.RenewSessionResponse(session=self.session_of(renewed))

    async def RenewTerminal(
        self, request: pb.RenewTerminalRequest, caller: Caller
    ) -> pb.RenewTerminalResponse:
        # The token keeps its times, so a renewal neither lengthens it nor escapes a revocation.
        return pb.RenewTerminalResponse(session=self.session_of(await self._as_now_fixed(caller)))

    async def SignOut(self, request: pb.SignOutRequest, caller: Caller) -> pb.SignOutResponse:
        mark = SessionMark(
            session=caller.session, terminal_id=caller.terminal, ends_ms=_session_ends_ms(caller)
        )
        player_id = caller.subject if caller.role == ROLE_PLAYER else ""
        event = LedgerEvent(player_id=player_id, actor_id=caller.subject, signed_out=mark)
        await self._command_loop.submit(lambda ledger_writer: ledger_writer.record(event))
        return pb.SignOutResponse()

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

    def session_of(self, caller: Caller) -> pb.Session:
        return pb.Session(
            token=self._issuer.sign(caller),
            subject=caller.subject,
            role=caller.role,
            name=caller.name,
            expires_ms=caller.expires_ms,
            fixed_table=caller.fixed_table,
            fixed_seat=caller.fixed_seat,
        )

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
            return with_fixed_place(who, ledger_writer.books), ledger_writer.control.position

        signed_in, position = await self._command_loop.submit(sign_in, player_keys(subject))
        origin = self._revocations.origin(subject, position)
        # Check that the secret did not change while it was being verified. A change after this
        # point revokes the session.
        if not await self._people.still_has(subject, matched):
            raise Refused(WalletReason.BAD_CREDENTIALS)
        return replace(signed_in, origin=origin)

    async def _as_now_fixed(self, caller: Caller) -> Caller:
        return await self._command_loop.submit(lambda it: with_fixed_place(caller, it.books))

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


def with_fixed_place(caller: Caller, books: Books) -> Caller:
    """Puts in a terminal's or a player's token where the terminal is fixed."""
    terminal = books.floor.terminals.get(caller.terminal or caller.subject)
    if terminal is None:
        return caller
    return replace(caller, fixed_table=terminal.fixed_table, fixed_seat=terminal.fixed_seat)


def _session_ends_ms(caller: Caller) -> int:
    if not caller.session:
        raise Refused(WalletReason.NO_SESSION)
    return max(caller.expires_ms, caller.issued_ms + roster.PLAYER_SESSION_MS)
