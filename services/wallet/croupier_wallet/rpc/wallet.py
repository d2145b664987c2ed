"""WalletService: a player's money and limits, the books' totals, and demo players."""

import asyncio
from functools import partial

from croupier.durations import DAY_MS
from croupier.games.table.settings import check_table_id
from croupier.journal import TABLE_LOGS
from croupier.ledger import accounts
from croupier.money import check_amount
from croupier.refusals import CallReason, Refused
from croupier.roles import STAND_IN
from croupier.runtime.host import Host
from croupier.runtime.security.identity import Caller
from croupier.v1 import wallet_pb2 as pb
from croupier.v1.access_pb2 import ROLE_CROUPIER, ROLE_PLAYER, ROLE_TERMINAL
from croupier_wallet import demo
from croupier_wallet.books import jackpot_totals, player_limits, views
from croupier_wallet.books.ledger_writer import LedgerRecord, LedgerWriter
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.rpc.commands import make_command, player_keys, run_command
from croupier_wallet.rpc.validation import MAX_BATCH, check_batch, check_page_token, target_player

_PAGE_SIZE = 50
_DEMO_TOKEN_MS = 7 * DAY_MS


class WalletServicer:
    def __init__(self, host: Host, command_loop: CommandLoop) -> None:
        self._journal, self._control, self._command_loop = host.journal, host.control, command_loop
        self._issuer = host.keys.token_issuer()

    async def GetBalance(
        self, request: pb.GetBalanceRequest, caller: Caller
    ) -> pb.GetBalanceResponse:
        player_id = target_player(request.player_id, caller)
        balance = await self._command_loop.submit(
            lambda ledger_writer: views.balance(ledger_writer.books, player_id),
            player_keys(player_id),
            catch_up=True,
        )
        return pb.GetBalanceResponse(balance=balance)

    async def GetStatement(
        self, request: pb.GetStatementRequest, caller: Caller
    ) -> pb.GetStatementResponse:
        player_id = target_player(request.player_id, caller)
        token = check_page_token(request.page_token, "a statement")
        lines = await self._command_loop.submit(
            lambda ledger_writer: ledger_writer.books.player(player_id).statement_lines,
            player_keys(player_id),
            catch_up=not token,
        )
        newest = min(lines, int(token or lines))
        before = max(0, newest - min(request.page_size or _PAGE_SIZE, MAX_BATCH))
        entries = await self._journal.stream(accounts.player(player_id), before, newest - before)
        for_staff = caller.role != ROLE_PLAYER
        movements = [views.movement(LedgerRecord.of(each), for_staff=for_staff) for each in entries]
        at_tables = {
            entry.version: movement
            for entry, movement in zip(entries, movements, strict=True)
            if entry.kind in jackpot_totals.SITTING_KINDS
        }

        def annotate(ledger_writer: LedgerWriter) -> None:
            views.mark_reversals(ledger_writer.books, player_id, movements)
            jackpot_totals.fill_lines(ledger_writer.books, player_id, at_tables)

        needs = [*player_keys(player_id), *jackpot_totals.keys_for(player_id, at_tables)]
        await self._command_loop.submit(annotate, needs)
        return pb.GetStatementResponse(movements=movements[::-1], next_page_token=str(before or ""))

    async def GetLimits(self, request: pb.GetLimitsRequest, caller: Caller) -> pb.GetLimitsResponse:
        player_id = target_player(request.player_id, caller)
        return await self._command_loop.submit(
            lambda ledger_writer: views.limits(
                ledger_writer.books, player_id, ledger_writer.now_ms
            ),
            player_keys(player_id),
            catch_up=True,
        )

    async def SetLimit(self, request: pb.SetLimitRequest, caller: Caller) -> pb.SetLimitResponse:
        player_id = target_player(request.player_id, caller)
        most = request.most if request.HasField("most") else None
        command = make_command(
            caller.subject,
            request.request_id,
            ("SetLimit", player_id, request.kind, request.period, most),
            partial(player_limits.set_limit, player_id, request),
        )
        outcome = await run_command(self._command_loop, command, player_keys(player_id))
        return pb.SetLimitResponse(limit=outcome.event.limit_set)

    async def SelfExclude(
        self, request: pb.SelfExcludeRequest, caller: Caller
    ) -> pb.SelfExcludeResponse:
        player_id = target_player(request.player_id, caller)
        command = make_command(
            caller.subject,
            request.request_id,
            ("SelfExclude", player_id, request.days),
            partial(player_limits.self_exclude, player_id, request.days),
        )
        outcome = await run_command(self._command_loop, command, player_keys(player_id))
        return pb.SelfExcludeResponse(until_ms=outcome.event.self_excluded.until_ms)

    async def GetBooks(self, request: pb.GetBooksRequest, caller: Caller) -> pb.GetBooksResponse:
        # Unproved, since they only measure the lag, and this call is polled.
        heads = await self._journal.unchecked().heads()

        def read(ledger_writer: LedgerWriter) -> pb.GetBooksResponse:
            books, cursors = views.totals(ledger_writer.books), ledger_writer.books.floor.cursors
            books.ledger_position, books.lag_ms = (
                ledger_writer.ledger.position,
                self._command_loop.lag_ms,
            )
            books.lag_entries = sum(
                max(0, heads[log].position - cursors[log].position) for log in TABLE_LOGS
            )
            return books

        return await self._command_loop.submit(read, catch_up=request.catch_up)

    async def GetCalendar(
        self, request: pb.GetCalendarRequest, caller: Caller
    ) -> pb.GetCalendarResponse:
        periods = await self._command_loop.submit(
            lambda ledger_writer: ledger_writer.books.floor.calendar.messages()
        )
        return pb.GetCalendarResponse(periods=periods)

    async def FundDemoPlayers(
        self, request: pb.FundDemoPlayersRequest, caller: Caller
    ) -> pb.FundDemoPlayersResponse:
        check_batch("keys", len(request.keys))
        cents = request.available_cents and check_amount(request.available_cents)
        if table_id := request.stand_in_table_id:
            check_table_id(table_id)
            if caller.role == ROLE_TERMINAL:
                raise Refused(CallReason.ROLE_NOT_ALLOWED, "only an administrator gets a stand-in")
        bots = list(map(demo.bot, request.keys))
        ids = [bot.id for bot in bots]
        balances = await self._command_loop.submit(
            partial(demo.fund, bots, cents, caller.subject),
            list(map(accounts.player, ids)),
            catch_up=True,
        )
        control, position = self._control, self._control.position
        terminal = caller.subject if caller.role == ROLE_TERMINAL else demo.TERMINAL_ID
        issue = partial(
            self._issuer.issue,
            life_ms=_DEMO_TOKEN_MS,
            fixed_table=caller.fixed_table,
            fixed_seat=caller.fixed_seat,
        )
        response = pb.FundDemoPlayersResponse(terminal_token=issue(terminal, ROLE_TERMINAL))
        if table_id:
            response.stand_in_token = issue(STAND_IN + table_id, ROLE_CROUPIER, name="Stand-in")
        for key, player_id, available_cents in zip(request.keys, ids, balances, strict=True):
            origin = control.revocations.origin(player_id, position)
            token = issue(player_id, ROLE_PLAYER, name=key, terminal=terminal, origin=origin)
            response.players.add(player_id=player_id, token=token, available_cents=available_cents)
            # Let other tasks run: signing a thousand tokens in a row would hold up buy-ins.
            await asyncio.sleep(0)
        return response
