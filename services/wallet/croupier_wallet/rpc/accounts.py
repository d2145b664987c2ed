"""Opens, corrects and erases accounts: the commands that must recognise a person."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial

from croupier.ledger import accounts
from croupier.refusals import Refused
from croupier.roles import APPROVER_ROLES
from croupier.runtime.host import Host
from croupier.runtime.limits import check_id, check_text
from croupier.runtime.request_keys import request_key
from croupier.runtime.security.identity import Caller
from croupier.v1.cage_pb2 import ErasePlayerRequest, NearMatch, OpenAccountRequest, PlayerDetails
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier.v1.players_pb2 import CorrectDetailsRequest
from croupier_wallet.books import cage
from croupier_wallet.books.ledger_writer import Decision
from croupier_wallet.books.personal_data import Erasure, NewDetails, NewPerson
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.records import PERSON
from croupier_wallet.books.state import Books
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.identity import marks, near_marks
from croupier_wallet.identity.details import Details, check_details
from croupier_wallet.identity.people import People
from croupier_wallet.rpc.commands import (
    make_command,
    player_keys,
    run_command,
    with_approval,
)
from croupier_wallet.rpc.credentials import Credentials, check_pin
from croupier_wallet.rpc.directory import Directory, details_of
from croupier_wallet.rpc.secret_commands import SecretCommands


class Accounts:
    def __init__(
        self, host: Host, command_loop: CommandLoop, people: People, credentials: Credentials
    ) -> None:
        self._keys, self._tokens, self._command_loop = host.keys, host.tokens, command_loop
        self._people, self._credentials = people, credentials
        self._secret_commands = SecretCommands(host.keys, command_loop)
        self.directory = Directory(host.keys, command_loop, people)

    async def open(
        self, request: OpenAccountRequest, caller: Caller
    ) -> tuple[PlayerDetails, list[NearMatch]]:
        """Gives the new account, and the others that may be the same person's."""
        person = check_details(request.name, request.birth_date, request.document)
        reason = check_text("reason", request.reason, empty=True).strip()
        key = request_key(caller.subject, request.request_id)
        secret_hash = await self._credentials.hash(check_pin(request.pin), key)
        player_id, card = f"p-{secrets.token_hex(8)}", await self._people.unused_card_number()
        matches = await self.directory.matches(person)
        applicant = await self._applicant(player_id, person, matches)
        decide = partial(marks.open_account, applicant, reason)
        command = make_command(
            caller.subject,
            request.request_id,
            # Digest the keyed marks, not the details. A plain digest of those would let someone
            # confirm a guess at them after an erasure.
            ("OpenAccount", *(each.loose[0] for each in applicant.marks), *filter(None, [reason])),
            self._supervised(caller, request.approver_token, decide),
            NewPerson(player_id, person.name, secret_hash, card, *person[1:]),
        )
        private = secret_hash, person.name, person.document
        with _naming(matches):
            outcome = await self._secret_commands.submit(command, private, _needs(applicant))
        player_id = outcome.event.player_id
        others = [each for each in matches if each.player.player_id != player_id]
        return await self.directory.player(player_id), others

    async def correct(self, request: CorrectDetailsRequest, caller: Caller) -> PlayerDetails:
        player_id = check_id("player_id", request.player_id)
        reason = check_text("reason", request.reason, empty=True).strip()
        given = {f.name: value for f, value in request.ListFields() if f.name in Details._fields}
        old = details_of(await self.card_holder(player_id))
        person = check_details(*old._replace(**given))
        # An account that was a near match already needs no second decision.
        earlier = await self.directory.matches(old) if old.birth_date else []
        known = {each.player.player_id for each in earlier}
        matches = [
            each
            for each in await self.directory.matches(person)
            if each.exact or each.player.player_id not in known
        ]
        applicant = await self._applicant(player_id, person, matches)
        changed = [name for name in given if getattr(old, name) != getattr(person, name)]
        decide = partial(marks.correct_details, applicant, changed, reason)
        command = make_command(
            caller.subject,
            request.request_id,
            ("CorrectDetails", player_id, self._keys.identity_digest(ascii(given)), reason),
            self._supervised(caller, request.approver_token, decide),
            NewDetails(player_id, *person),
        )
        with _naming(matches):
            await run_command(self._command_loop, command, _needs(applicant))
        return await self.directory.player(player_id)

    async def erase(self, request: ErasePlayerRequest, caller: Caller) -> None:
        player_id = check_id("player_id", request.player_id)
        person = details_of(await self._people.details(player_id) or PlayerDetails())
        kept = near_marks.kept_for(self._keys, person) if person.birth_date else []
        command = make_command(
            caller.subject,
            request.request_id,
            ("ErasePlayer", player_id),
            partial(cage.erase, player_id, kept),
            Erasure(player_id),
        )
        needs = [*player_keys(player_id), *(PERSON + mark for mark in kept)]
        await run_command(self._command_loop, command, needs, catch_up=True)

    async def card_holder(self, player_id: str) -> PlayerDetails:
        person = await self._people.details(player_id)
        if person and person.card_number:
            return person
        await self._command_loop.submit(
            lambda it: it.books.open_player(player_id), player_keys(player_id)
        )
        raise Refused(WalletReason.NO_SUCH_PLAYER, f"{player_id} has no card")

    async def _applicant(
        self, player_id: str, person: Details, matches: list[NearMatch]
    ) -> marks.Applicant:
        own = marks.marks_of(self._keys, *person)
        loose = [mark for each in own for mark in each.loose]
        holders = await self._command_loop.submit(
            lambda it: {it.books.person(mark).player_id for mark in loose},
            [PERSON + mark for mark in loose],
        )
        others = holders - {"", *(each.player.player_id for each in matches if each.exact)}
        near = [each.player.player_id for each in matches if each.player.player_id != player_id]
        return marks.Applicant(player_id, date.fromisoformat(person.birth_date), own, others, near)

    def _supervised(
        self,
        caller: Caller,
        approver_token: str,
        decide: Callable[[str, Books, int], Sequence[LedgerEvent]],
    ) -> Decision:
        """Passes a decision the supervisor who stands behind it: the approver, or the caller."""
        if approver_token:
            return with_approval(self._tokens, approver_token, caller, decide)
        return partial(decide, caller.subject if caller.role in APPROVER_ROLES else "")


def _needs(applicant: marks.Applicant) -> list[str]:
    players = map(accounts.player, (applicant.player_id, *applicant.near))
    return [*players, *(PERSON + mark for each in applicant.marks for mark in each.every)]


@contextmanager
def _naming(matches: list[NearMatch]) -> Iterator[None]:
    """Adds the name of the matching player to a refusal. The ledger's copy must not hold it."""
    try:
        yield
    except Refused as refused:
        names = {each.player.player_id: each.player.name for each in matches}
        if name := names.get(refused.metadata.get("player_id", "")):
            message, metadata = f"{refused.message} ({name})", {**refused.metadata, "name": name}
            raise Refused.received(refused.code, refused.reason, message, metadata) from None
        raise
