"""The dealer's unary calls. A command sent again with the same `request_id` acts once."""

from copy import copy

from croupier.client.dealers import DealerChannel, Dealers
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.action_pb2 import Action


class Tables:
    def __init__(self, dealers: Dealers) -> None:
        self._dealers = dealers

    async def list_all(self, *, include_closed: bool = False) -> list[pb.TableSummary]:
        """The tables of every dealer, by id."""
        return await self._list(pb.ListTablesRequest(include_closed=include_closed), None)

    async def frozen(self) -> list[pb.TableSummary]:
        """The tables that the wallet has frozen, closed ones too, by id."""
        return await self._list(pb.ListTablesRequest(only_frozen=True), None)

    async def search(
        self,
        find: str = "",
        *,
        game: str = "",
        only_closed: bool = False,
        after: str = "",
        limit: int = 100,
    ) -> list[pb.TableSummary]:
        """The first tables, closed ones too, whose id and name have all the words of `find`.

        `game` is such as "grand_prix". For the next page, give the last table's id as `after`.
        """
        request = pb.ListTablesRequest(
            page_size=limit,
            page_token=after,
            include_closed=True,
            only_closed=only_closed,
            find=find,
            game=game,
        )
        return await self._list(request, limit)

    async def find_dealers(self) -> None:
        """Learns the other dealers' addresses, to turn to if one fails."""
        request = pb.ListDealersRequest()
        listed = await self._dealers.call(lambda channel: channel.dealer.ListDealers, request)
        self._dealers.learn(listed.other_dealers)

    async def get(self, table_id: str) -> pb.TableUpdate:
        """A snapshot, with the bearer's own cards."""
        request = pb.GetTableRequest(table_id=table_id)
        response = await self._dealers.call(
            lambda channel: channel.dealer.GetTable, request, table_id
        )
        return response.update

    async def buy_in_range(self, table_id: str) -> tuple[int, int]:
        """The least and the most that the table would sell the bearer now, seated or not."""
        request = pb.GetTableRequest(table_id=table_id)
        response = await self._dealers.call(
            lambda channel: channel.dealer.GetTable, request, table_id
        )
        return response.min_buy_in_cents, response.max_buy_in_cents

    async def sitters(self, table_id: str) -> dict[int, pb.ListSittersResponse.Sitter]:
        """By sitting: each player's nickname, and for staff their id."""
        request = pb.ListSittersRequest(table_id=table_id)
        response = await self._dealers.call(
            lambda channel: channel.dealer.ListSitters, request, table_id
        )
        return {sitter.sitting: sitter for sitter in response.sitters}

    async def rules(self, table_id: str, language: str = "en") -> pb.GetRulesResponse:
        request = pb.GetRulesRequest(table_id=table_id, language=language)
        return await self._dealers.call(lambda channel: channel.dealer.GetRules, request, table_id)

    async def sit(
        self,
        table_id: str,
        *,
        seat: int = 0,
        wait: bool = False,
        post_blind: bool = False,
        buy_in_cents: int = 0,
        request_id: str = "",
    ) -> pb.Receipt:
        """Sits down. If `buy_in_cents` is refused, the player keeps no seat."""
        request = pb.SitRequest(
            request_id=request_id,
            table_id=table_id,
            seat=seat,
            wait=wait,
            post_blind=post_blind,
            buy_in_cents=buy_in_cents,
            plays_physical_cards=self._dealers.physical_cards,
        )
        return await self._dealers.command(lambda channel: channel.dealer.Sit, request)

    async def buy_chips(
        self, table_id: str, sitting: int, amount_cents: int, *, request_id: str = ""
    ) -> pb.Receipt:
        request = pb.BuyChipsRequest(
            request_id=request_id, table_id=table_id, sitting=sitting, amount_cents=amount_cents
        )
        return await self._dealers.command(lambda channel: channel.dealer.BuyChips, request)

    async def act(
        self, table_id: str, sitting: int, decision: int, action: Action, *, request_id: str = ""
    ) -> pb.Receipt:
        request = pb.ActRequest(
            request_id=request_id,
            table_id=table_id,
            sitting=sitting,
            decision=decision,
            action=action,
        )
        return await self._dealers.command(lambda channel: channel.dealer.Act, request)

    async def sit_out(self, table_id: str, sitting: int, *, request_id: str = "") -> pb.Receipt:
        request = pb.SitOutRequest(request_id=request_id, table_id=table_id, sitting=sitting)
        return await self._dealers.command(lambda channel: channel.dealer.SitOut, request)

    async def sit_in(
        self, table_id: str, sitting: int, *, post_blind: bool = False, request_id: str = ""
    ) -> pb.Receipt:
        request = pb.SitInRequest(
            request_id=request_id, table_id=table_id, sitting=sitting, post_blind=post_blind
        )
        return await self._dealers.command(lambda channel: channel.dealer.SitIn, request)

    async def leave(
        self, table_id: str, sitting: int, *, finish_hand: bool = False, request_id: str = ""
    ) -> pb.Receipt:
        request = pb.LeaveRequest(
            request_id=request_id, table_id=table_id, sitting=sitting, finish_hand=finish_hand
        )
        return await self._dealers.command(lambda channel: channel.dealer.Leave, request)

    async def show_hand(
        self, table_id: str, sitting: int, hand: int, *, request_id: str = ""
    ) -> pb.Receipt:
        """Shows the bearer's cards of a finished hand, as `SittingView.may_show_hand` names it."""
        request = pb.ShowHandRequest(
            request_id=request_id, table_id=table_id, sitting=sitting, hand=hand
        )
        return await self._dealers.command(lambda channel: channel.dealer.ShowHand, request)

    async def _list(
        self, request: pb.ListTablesRequest, limit: int | None
    ) -> list[pb.TableSummary]:
        request.plays_physical_cards = self._dealers.physical_cards

        async def ask_everyone(first: DealerChannel) -> list[pb.TableSummary]:
            tables, others = await self._list_at(first, copy(request), limit)
            for channel in map(self._dealers.channel_to, others):
                more, _ = await self._list_at(channel, copy(request), limit)
                tables += more
            return tables

        tables = await self._dealers.retry(ask_everyone)
        # Keep each table's newest entry, since one that moves meanwhile is listed by two dealers.
        by_id = {each.table_id: each for each in sorted(tables, key=lambda each: each.version)}
        return [by_id[table_id] for table_id in sorted(by_id)[:limit]]

    async def _list_at(
        self, channel: DealerChannel, request: pb.ListTablesRequest, limit: int | None
    ) -> tuple[list[pb.TableSummary], list[str]]:
        tables: list[pb.TableSummary] = []
        while True:
            page = await self._dealers.try_once(
                channel, lambda channel: channel.dealer.ListTables, request
            )
            tables += page.tables
            for table in page.tables:
                self._dealers.note_owner(table.table_id, channel.address)
            if not page.next_page_token or (limit is not None and len(tables) >= limit):
                return tables, list(page.other_dealers)
            request.page_token = page.next_page_token
