"""Finds players, by joining their personal details to what the books say of them."""

from collections.abc import Sequence

from croupier.ledger import accounts
from croupier.runtime.security.keys import Keys
from croupier.v1.cage_pb2 import FindPlayersResponse, NearMatch, PlayerDetails, Standing
from croupier_wallet.books import bans
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.books.records import PERSON, Person
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.identity import marks, near_marks
from croupier_wallet.identity.details import Details
from croupier_wallet.identity.people import People
from croupier_wallet.rpc.commands import player_keys
from croupier_wallet.rpc.validation import MAX_BATCH, check_page_token

_PAGE_SIZE = 50


class Directory:
    def __init__(self, keys: Keys, command_loop: CommandLoop, people: People) -> None:
        self._keys, self._command_loop, self._people = keys, command_loop, people

    async def player(self, player_id: str) -> PlayerDetails:
        """A player who has an account. An erased one has only an id and a standing."""
        details = await self._people.details(player_id) or PlayerDetails(player_id=player_id)
        await self._add_standings([details])
        return details

    async def find(self, query: str, page_size: int, page_token: str) -> FindPlayersResponse:
        size, skip = _page(page_size, page_token)
        player_id = query.lower()
        if holder := await self._people.holder_of(query):
            player_id = holder.player_id
        if await self._command_loop.submit(
            lambda it: it.books.has_player(player_id), player_keys(player_id)
        ):
            return FindPlayersResponse(players=[await self.player(player_id)], exact_count=1)
        found, exact_count = await self._people.search(query, size + 1, skip)
        players, next_page_token = await self._finish_page(found, size, skip)
        return FindPlayersResponse(
            players=players,
            exact_count=min(exact_count, size),
            more=bool(next_page_token),
            next_page_token=next_page_token,
        )

    async def page(self, page_size: int, page_token: str) -> tuple[list[PlayerDetails], str]:
        size, skip = _page(page_size, page_token)
        return await self._finish_page(await self._people.players(size + 1, skip), size, skip)

    async def matches(self, person: Details) -> list[NearMatch]:
        """Every account that is, or may be, this person's."""
        own = marks.marks_of(self._keys, *person)
        sought = near_marks.sought_for(self._keys, person)
        held = await self._holders([*sought, *(mark for each in own for mark in each.every)])
        found: dict[str, NearMatch] = {}

        def add(player: PlayerDetails, matched: str, *, exact: bool = False) -> None:
            match = NearMatch(player=player, matched=matched, exact=exact)
            found.setdefault(player.player_id, match)

        for each in own:
            for holder in (held[mark] for mark in each.every):
                for erased_id in holder.erased_ids:
                    add(PlayerDetails(player_id=erased_id), each.of, exact=True)
                details = await self._people.details(holder.player_id)
                if details and marks.is_same_person(self._keys, each, details_of(details)):
                    add(details, each.of, exact=True)
        for details in await self._people.born_on(near_marks.birth_dates(person)):
            if near_marks.is_near(person, details_of(details)):
                add(details, marks.SURNAME)
        for erased_id in (each for mark in sought for each in held[mark].erased_ids):
            add(PlayerDetails(player_id=erased_id), marks.SURNAME)
        await self._add_standings([match.player for match in found.values()])
        for match in found.values():
            match.barred = bans.is_barred(match.player.standing)
        return sorted(found.values(), key=lambda match: (not match.exact, not match.barred))

    async def _holders(self, sought: list[str]) -> dict[str, Person]:
        return await self._command_loop.submit(
            lambda it: {mark: it.books.person(mark) for mark in sought},
            [PERSON + mark for mark in sought],
        )

    async def _finish_page(
        self, found: list[PlayerDetails], size: int, skip: int
    ) -> tuple[list[PlayerDetails], str]:
        await self._add_standings(found[:size])
        return found[:size], str(skip + size) if len(found) > size else ""

    async def _add_standings(self, players: Sequence[PlayerDetails]) -> None:
        ids = [each.player_id for each in players]

        def read(ledger_writer: LedgerWriter) -> dict[str, Standing]:
            books, now_ms = ledger_writer.books, ledger_writer.now_ms
            return {
                each: bans.standing(books, each, now_ms) for each in ids if books.has_player(each)
            }

        standings = await self._command_loop.submit(read, list(map(accounts.player, ids)))
        locked = await self._people.locked(ids, self._command_loop.now_ms())
        for player in players:
            standing = standings.get(player.player_id, Standing())
            standing.locked_until_ms = locked.get(player.player_id, 0)
            if standing.ListFields():
                player.standing.CopyFrom(standing)


def details_of(player: PlayerDetails) -> Details:
    return Details(player.name, player.birth_date, player.document)


def _page(page_size: int, page_token: str) -> tuple[int, int]:
    """How many players to give, and how many to skip."""
    skip = int(check_page_token(page_token, "a list of players") or 0)
    return min(page_size or _PAGE_SIZE, MAX_BATCH), skip
