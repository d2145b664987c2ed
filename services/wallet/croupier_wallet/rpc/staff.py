"""Adding staff, listing them and changing their roles."""

from functools import partial

from croupier.runtime.host import Host
from croupier.runtime.limits import MAX_NAME_CHARS, check_text
from croupier.runtime.request_keys import request_key
from croupier.runtime.security.identity import Caller
from croupier.v1 import identity_pb2 as pb
from croupier.v1.access_pb2 import Role
from croupier_wallet.books import roster
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.books.personal_data import NewPerson
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.identity.people import People
from croupier_wallet.rpc.commands import (
    make_command,
    run_command,
    with_signers,
)
from croupier_wallet.rpc.credentials import Credentials, check_password
from croupier_wallet.rpc.secret_commands import SecretCommands
from croupier_wallet.rpc.validation import staff_id_of


class StaffCalls:
    def __init__(
        self, host: Host, command_loop: CommandLoop, people: People, credentials: Credentials
    ) -> None:
        self._tokens, self._people, self._credentials = host.tokens, people, credentials
        self._secret_commands = SecretCommands(host.keys, command_loop)
        self._command_loop = command_loop

    async def AddStaff(self, request: pb.AddStaffRequest, caller: Caller) -> pb.AddStaffResponse:
        staff_id = staff_id_of(request.username)
        name = check_text("name", request.name, MAX_NAME_CHARS).strip()
        key = request_key(caller.subject, request.request_id)
        secret_hash = await self._credentials.hash(check_password(request.password), key)
        command = make_command(
            caller.subject,
            request.request_id,
            ("AddStaff", staff_id, name, request.role),
            with_signers(
                self._tokens,
                caller,
                request.approver_token,
                partial(roster.add_staff, staff_id, request.role),
            ),
            NewPerson(staff_id, name, secret_hash),
        )
        await self._secret_commands.submit(command, [secret_hash])
        return pb.AddStaffResponse(staff_id=staff_id)

    async def SetRole(self, request: pb.SetRoleRequest, caller: Caller) -> pb.SetRoleResponse:
        staff_id = staff_id_of(request.username)
        decide = partial(roster.set_role, staff_id, request.role)
        command = make_command(
            caller.subject,
            request.request_id,
            ("SetRole", staff_id, request.role),
            with_signers(self._tokens, caller, request.approver_token, decide),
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
