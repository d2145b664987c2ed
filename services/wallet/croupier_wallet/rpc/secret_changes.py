"""Changing a PIN or a password."""

from functools import partial

from croupier.refusals import Refused
from croupier.runtime.host import Host
from croupier.runtime.request_keys import request_key
from croupier.runtime.security.identity import Caller
from croupier.v1 import identity_pb2 as pb
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR
from croupier_wallet.books import roster
from croupier_wallet.books.personal_data import NewSecret
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.identity.people import People
from croupier_wallet.rpc.commands import (
    make_command,
    player_keys,
    with_signers,
)
from croupier_wallet.rpc.credentials import Credentials, check_password, check_pin
from croupier_wallet.rpc.secret_commands import SecretCommands
from croupier_wallet.rpc.validation import staff_id_of, target_player


class SecretChanges:
    def __init__(
        self, host: Host, command_loop: CommandLoop, people: People, credentials: Credentials
    ) -> None:
        self._tokens, self._people, self._credentials = host.tokens, people, credentials
        self._secret_commands = SecretCommands(host.keys, command_loop)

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
        staff_id = staff_id_of(request.username)
        if staff_id != caller.subject and caller.role != ROLE_ADMINISTRATOR:
            raise Refused(WalletReason.NOT_YOUR_ACCOUNT)
        password, old = check_password(request.password), request.old_password
        await self._change_secret(
            caller, request.request_id, staff_id, password, old, request.approver_token
        )
        return pb.SetPasswordResponse()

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
            with_signers(
                self._tokens, caller, approver_token, partial(roster.change_secret, subject)
            ),
            NewSecret(subject, hashes[0]),
        )
        await self._secret_commands.submit(command, hashes, player_keys(subject))
