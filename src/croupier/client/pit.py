"""A supervisor's control of the tables. An order sent again with its `request_id` acts once."""

from croupier.client.dealers import DealerChannel, Dealers
from croupier.client.request_ids import or_new
from croupier.client.tables import Tables
from croupier.stakes import check_move
from croupier.v1 import pit_pb2 as pb
from croupier.v1.dealer_pb2 import Receipt
from croupier.v1.table_pb2 import TableSettings, TableStatus, TableView


class Pit:
    def __init__(self, dealers: Dealers) -> None:
        self._dealers = dealers

    async def open_table(
        self, table_id: str, settings: TableSettings, *, request_id: str = ""
    ) -> Receipt:
        request = pb.OpenTableRequest(request_id=request_id, table_id=table_id, settings=settings)
        return await self._dealers.command(lambda channel: channel.pit.OpenTable, request)

    async def set_status(
        self,
        table_id: str,
        status: TableStatus.ValueType,
        reason: str = "",
        *,
        request_id: str = "",
    ) -> Receipt:
        request = pb.SetTableStatusRequest(
            request_id=request_id, table_id=table_id, status=status, reason=reason
        )
        return await self._dealers.command(lambda channel: channel.pit.SetTableStatus, request)

    async def set_floor_status(
        self,
        status: TableStatus.ValueType,
        reason: str = "",
        *,
        include_closed: bool = False,
        request_id: str = "",
    ) -> list[str]:
        """Gives the order to every dealer, and returns the ids of the tables that changed."""
        request = pb.SetFloorStatusRequest(
            request_id=or_new(request_id),
            status=status,
            reason=reason,
            include_closed=include_closed,
        )
        changed: set[str] = set()

        async def order(channel: DealerChannel) -> list[str]:
            response = await self._dealers.try_once(
                channel, lambda at: at.pit.SetFloorStatus, request
            )
            changed.update(response.table_ids)
            return list(response.other_dealers)

        async def order_everyone(first: DealerChannel) -> None:
            for address in await order(first):
                await order(self._dealers.channel_to(address))

        await self._dealers.retry(order_everyone)
        return sorted(changed)

    async def change_settings(
        self, table_id: str, settings: TableSettings, reason: str = "", *, request_id: str = ""
    ) -> Receipt:
        """Gives a table new settings, which begin with the next hand."""
        request = pb.ChangeSettingsRequest(
            request_id=request_id, table_id=table_id, settings=settings, reason=reason
        )
        return await self._dealers.command(lambda channel: channel.pit.ChangeSettings, request)

    async def remove_player(
        self, table_id: str, sitting: int, reason: str, *, request_id: str = ""
    ) -> Receipt:
        request = pb.RemovePlayerRequest(
            request_id=request_id, table_id=table_id, sitting=sitting, reason=reason
        )
        return await self._dealers.command(lambda channel: channel.pit.RemovePlayer, request)

    async def move_player(
        self,
        table_id: str,
        sitting: int,
        to_table_id: str,
        reason: str = "",
        *,
        request_id: str = "",
    ) -> Receipt:
        """Moves a player with their stack after the hand in play, to the next free seat there."""
        # The player's dealer can check only a table of its own, so check the other table here.
        tables = Tables(self._dealers)
        here, there = [(await tables.get(each)).view for each in (table_id, to_table_id)]
        check_move(here.settings, there)
        request = pb.MovePlayerRequest(
            request_id=request_id,
            table_id=table_id,
            sitting=sitting,
            to_table_id=to_table_id,
            reason=reason,
        )
        return await self._dealers.command(lambda channel: channel.pit.MovePlayer, request)

    async def void_hand(
        self, table_id: str, hand: int, reason: str, approver_token: str, *, request_id: str = ""
    ) -> Receipt:
        """Returns every stake, and pauses the table unless it is closing."""
        request = pb.VoidHandRequest(
            request_id=request_id,
            table_id=table_id,
            hand=hand,
            reason=reason,
            approver_token=approver_token,
        )
        return await self._dealers.command(lambda channel: channel.pit.VoidHand, request)


def coming_settings(view: TableView) -> TableSettings:
    """The settings of the table's next hand, which a further change should start from."""
    return view.next_settings if view.HasField("next_settings") else view.settings
