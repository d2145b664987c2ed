"""Who players are, the upkeep of their accounts, and bans. `Cage` opens and finds accounts."""

from collections.abc import Iterable
from datetime import date

from croupier.client.connection import Connection
from croupier.client.request_ids import or_new
from croupier.v1 import players_pb2 as pb
from croupier.v1.cage_pb2 import NearMatch, PlayerDetails
from croupier.v1.players_pb2_grpc import PlayerServiceStub

_NAMES_A_CALL = 1_000


class Players:
    def __init__(self, connection: Connection) -> None:
        self._call = connection.call
        self._stub = PlayerServiceStub(connection.channel)

    async def names(self, player_ids: Iterable[str]) -> dict[str, pb.PlayerName]:
        """The name, nickname and card of each player, by id. Unknown and erased ones are absent."""
        ids, found = list(dict.fromkeys(filter(None, player_ids))), {}
        for first in range(0, len(ids), _NAMES_A_CALL):
            request = pb.GetNamesRequest(player_ids=ids[first : first + _NAMES_A_CALL])
            for each in (await self._call(self._stub.GetNames, request)).players:
                found[each.player_id] = each
        return found

    async def nickname(self) -> str:
        """Under a player's token: their own nickname, or "" if they have none."""
        own = (await self._call(self._stub.GetNames, pb.GetNamesRequest())).players
        return own[0].nickname if own else ""

    async def set_nickname(
        self, nickname: str, player_id: str = "", *, request_id: str = ""
    ) -> str:
        """Sets the nickname, or removes it if it is empty. Gives it as it was stored."""
        request = pb.SetNicknameRequest(
            request_id=or_new(request_id), player_id=player_id, nickname=nickname
        )
        return (await self._call(self._stub.SetNickname, request)).nickname

    async def list_page(self, *, size: int = 0, token: str = "") -> pb.ListPlayersResponse:
        request = pb.ListPlayersRequest(page_size=size, page_token=token)
        return await self._call(self._stub.ListPlayers, request)

    async def near_matches(self, name: str, born: date, document: str = "") -> list[NearMatch]:
        request = pb.FindNearMatchesRequest(
            name=name, birth_date=born.isoformat(), document=document
        )
        return list((await self._call(self._stub.FindNearMatches, request)).matches)

    async def correct(
        self,
        player_id: str,
        *,
        name: str | None = None,
        born: date | None = None,
        document: str | None = None,
        reason: str = "",
        approver_token: str = "",
        request_id: str = "",
    ) -> PlayerDetails:
        """Changes the details that are given. `reason` is as in `Cage.open_account`."""
        request = pb.CorrectDetailsRequest(
            request_id=or_new(request_id),
            player_id=player_id,
            name=name,
            birth_date=born.isoformat() if born else None,
            document=document,
            reason=reason,
            approver_token=approver_token,
        )
        return (await self._call(self._stub.CorrectDetails, request)).player

    async def replace_card(self, player_id: str, *, request_id: str = "") -> PlayerDetails:
        request = pb.ReplaceCardRequest(request_id=or_new(request_id), player_id=player_id)
        return (await self._call(self._stub.ReplaceCard, request)).player

    async def ban(self, player_id: str, reason: str, days: int = 0, *, request_id: str = "") -> int:
        """Bans the player, and gives the time at which the ban ends. With no `days` that is 0."""
        request = pb.BanPlayerRequest(
            request_id=or_new(request_id), player_id=player_id, reason=reason, days=days
        )
        return (await self._call(self._stub.BanPlayer, request)).until_ms

    async def lift_ban(self, player_id: str, reason: str, *, request_id: str = "") -> None:
        request = pb.LiftBanRequest(
            request_id=or_new(request_id), player_id=player_id, reason=reason
        )
        await self._call(self._stub.LiftBan, request)

    async def freeze_payouts(
        self, player_id: str, reason: str, approver_token: str, *, request_id: str = ""
    ) -> None:
        request = pb.FreezePayoutsRequest(
            request_id=or_new(request_id),
            player_id=player_id,
            reason=reason,
            approver_token=approver_token,
        )
        await self._call(self._stub.FreezePayouts, request)

    async def release_payouts(
        self, player_id: str, reason: str, approver_token: str, *, request_id: str = ""
    ) -> None:
        request = pb.ReleasePayoutsRequest(
            request_id=or_new(request_id),
            player_id=player_id,
            reason=reason,
            approver_token=approver_token,
        )
        await self._call(self._stub.ReleasePayouts, request)
