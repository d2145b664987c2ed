"""Who the ids on a staff page are. While the wallet is away, pages show the ids themselves."""

from collections.abc import Iterable

from croupier.client.cage import Cage
from croupier.client.connection import Connection
from croupier.client.identity import Identity
from croupier.client.players import Players
from croupier.refusals import CallReason, Refused
from croupier.v1.cage_pb2 import FindPlayersResponse
from croupier_console.data.answers import if_answered, without_retries

STAFF_PREFIX = "staff:"


async def player_names(wallet: Connection, ids: Iterable[str]) -> dict[str, str]:
    """A bot or a guest has only a nickname, and an erased player has neither."""
    found = await Players(wallet).names(ids)
    return {player_id: each.name or each.nickname for player_id, each in found.items()}


async def names_of(wallet: Connection, ids: Iterable[str]) -> dict[str, str]:
    """The names of those players and members of staff, by id."""
    wallet, wanted = without_retries(wallet), set(ids)
    staff_ids = {each for each in wanted if each.startswith(STAFF_PREFIX)}
    names = await if_answered(player_names(wallet, wanted - staff_ids)) or {}
    staff = await if_answered(Identity(wallet).staff()) if staff_ids else None
    return names | {each.staff_id: each.name for each in staff or ()}


async def one_player_id(wallet: Connection, typed: str) -> str:
    """The id of the one player who is meant. What fits nobody is taken as an id, as a bot's is."""
    players = (await players_called(wallet, typed)).players
    if len(players) > 1:
        detail = "that fits several players, so give more of the name, or the card number"
        raise Refused(CallReason.BAD_FIELD, detail, problem="several_players")
    return players[0].player_id if players else typed


async def players_called(wallet: Connection, typed: str) -> FindPlayersResponse:
    """The players whom a name, card or id may mean. An exact match leaves out the looser ones."""
    found = await if_answered(Cage(without_retries(wallet)).find_players(typed)) if typed else None
    if found and 0 < found.exact_count < len(found.players):
        return FindPlayersResponse(players=found.players[: found.exact_count])
    return found or FindPlayersResponse()
