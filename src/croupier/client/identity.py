"""Signing in and out, and the floor's staff and terminals."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from croupier.client.connection import Connection, Unanswered
from croupier.client.request_ids import or_new
from croupier.refusals import Refused
from croupier.v1 import identity_pb2 as pb
from croupier.v1.access_pb2 import Role
from croupier.v1.identity_pb2_grpc import IdentityServiceStub


class Identity:
    """A sign-in gives a session. Call under it with `connection.as_bearer(session.token)`."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._call = connection, connection.call
        self._stub = IdentityServiceStub(connection.channel)

    async def sign_in_staff(self, username: str, password: str) -> pb.Session:
        staff = pb.SignInRequest.Staff(username=username, password=password)
        return (await self._call(self._stub.SignIn, pb.SignInRequest(staff=staff))).session

    @asynccontextmanager
    async def approval(
        self, username: str, password: str, *, sign_out: Callable[[str], None] | None = None
    ) -> AsyncIterator[str]:
        """Signs an approver in for the length of the block, and gives their `approver_token`.

        The session is then ended with one try. A program that keeps trying in the background
        passes its own `sign_out`, which is given the token.
        """
        anonymous = Identity(self._connection.as_bearer(""))
        token = (await anonymous.sign_in_staff(username, password)).token
        try:
            yield token
        finally:
            if sign_out:
                sign_out(token)
            else:
                approver = self._connection.as_bearer(token)
                approver.patience_s = 0
                # A failure is ignored, so that it does not hide how the approved act went.
                with suppress(Refused, Unanswered):
                    await Identity(approver).sign_out()

    async def sign_in_player(self, card_number: str, pin: str) -> pb.Session:
        """Signs a player in. The connection must carry an enrolled terminal's token."""
        player = pb.SignInRequest.Player(card_number=card_number, pin=pin)
        return (await self._call(self._stub.SignIn, pb.SignInRequest(player=player))).session

    async def renew(self) -> pb.Session:
        """Extends the session. Call it only on the player's activity, so that idle ones end."""
        return (await self._call(self._stub.RenewSession, pb.RenewSessionRequest())).session

    async def renew_terminal(self) -> pb.Session:
        """Gives the terminal's token again, under the floor's newest key. Keep it for the old."""
        return (await self._call(self._stub.RenewTerminal, pb.RenewTerminalRequest())).session

    async def sign_out(self) -> None:
        await self._call(self._stub.SignOut, pb.SignOutRequest())

    async def enrol(self, code: str, *, request_id: str = "") -> pb.Session:
        request = pb.EnrolRequest(request_id=or_new(request_id), code=code)
        return (await self._call(self._stub.Enrol, request)).session

    async def set_pin(
        self, pin: str, player_id: str = "", *, old_pin: str = "", request_id: str = ""
    ) -> None:
        request = pb.SetPinRequest(
            request_id=or_new(request_id), player_id=player_id, pin=pin, old_pin=old_pin
        )
        await self._call(self._stub.SetPin, request)

    async def set_password(
        self,
        username: str,
        password: str,
        *,
        old_password: str = "",
        approver_token: str = "",
        request_id: str = "",
    ) -> None:
        request = pb.SetPasswordRequest(
            request_id=or_new(request_id),
            username=username,
            password=password,
            old_password=old_password,
            approver_token=approver_token,
        )
        await self._call(self._stub.SetPassword, request)

    async def add_staff(
        self,
        username: str,
        name: str,
        role: Role.ValueType,
        password: str,
        *,
        approver_token: str = "",
        request_id: str = "",
    ) -> str:
        """Adds a member of staff, and gives their staff id."""
        request = pb.AddStaffRequest(
            request_id=or_new(request_id),
            username=username,
            name=name,
            role=role,
            password=password,
            approver_token=approver_token,
        )
        return (await self._call(self._stub.AddStaff, request)).staff_id

    async def set_role(
        self, username: str, role: Role.ValueType, *, approver_token: str = "", request_id: str = ""
    ) -> None:
        request = pb.SetRoleRequest(
            request_id=or_new(request_id),
            username=username,
            role=role,
            approver_token=approver_token,
        )
        await self._call(self._stub.SetRole, request)

    async def staff(self) -> list[pb.StaffDetails]:
        return list((await self._call(self._stub.ListStaff, pb.ListStaffRequest())).staff)

    async def add_terminal(
        self, name: str, *, shoe_table_id: str = "", request_id: str = ""
    ) -> pb.AddTerminalResponse:
        """With `shoe_table_id` it adds that table's reading shoe, which enrols in the same way."""
        request = pb.AddTerminalRequest(
            request_id=or_new(request_id), name=name, shoe_table_id=shoe_table_id
        )
        return await self._call(self._stub.AddTerminal, request)

    async def fix_terminal(
        self, terminal_id: str, table_id: str, seat: int = 0, *, request_id: str = ""
    ) -> None:
        """Fixes a terminal to a table, and to a seat unless that is 0. No table frees it."""
        request = pb.FixTerminalRequest(
            request_id=or_new(request_id), terminal_id=terminal_id, table_id=table_id, seat=seat
        )
        await self._call(self._stub.FixTerminal, request)

    async def terminals(self) -> list[pb.TerminalDetails]:
        response = await self._call(self._stub.ListTerminals, pb.ListTerminalsRequest())
        return list(response.terminals)

    async def revoke(self, subject: str, reason: str = "", *, request_id: str = "") -> None:
        """`subject` is a staff id, a terminal id or a player id."""
        request = pb.RevokeRequest(request_id=or_new(request_id), subject=subject, reason=reason)
        await self._call(self._stub.Revoke, request)
