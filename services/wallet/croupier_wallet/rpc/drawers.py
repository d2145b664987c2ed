"""DrawerService: cashiers' drawers and the vault."""

from collections.abc import Callable, Sequence
from functools import partial

from croupier.journal.proofs import MAX_POSITION
from croupier.ledger import accounts
from croupier.refusals import Refused
from croupier.runtime.host import Host
from croupier.runtime.limits import MAX_ID_CHARS, check_text
from croupier.runtime.security.identity import Caller
from croupier.v1 import drawers_pb2 as pb
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier_wallet.books import drawer_views, drawers
from croupier_wallet.books.ledger_writer import LedgerRecord, LedgerWriter
from croupier_wallet.books.reasons import WalletReason
from croupier_wallet.books.state import Books
from croupier_wallet.engine.cage_history import CageHistory
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.rpc.commands import make_command, run_command, with_approval
from croupier_wallet.rpc.validation import check_page_token

_PAGE_SIZE, _MAX_PAGE_SIZE = 50, 200

_NeedsApproval = (
    pb.FillDrawerRequest
    | pb.DropCashRequest
    | pb.CloseDrawerRequest
    | pb.CorrectCountRequest
    | pb.TransferWithBankRequest
    | pb.CountVaultRequest
)


class DrawerServicer:
    def __init__(self, host: Host, command_loop: CommandLoop) -> None:
        self._tokens, self._command_loop = host.tokens, command_loop
        self._history = CageHistory(host.journal)

    async def OpenDrawer(
        self, request: pb.OpenDrawerRequest, caller: Caller
    ) -> pb.OpenDrawerResponse:
        command = make_command(
            caller.subject,
            request.request_id,
            ("OpenDrawer", request.float_cents),
            partial(drawers.open_drawer, caller.subject, request.float_cents),
        )
        outcome = await run_command(self._command_loop, command)
        return pb.OpenDrawerResponse(drawer=drawer_views.as_opened(outcome))

    async def FillDrawer(
        self, request: pb.FillDrawerRequest, caller: Caller
    ) -> pb.FillDrawerResponse:
        return pb.FillDrawerResponse(line=await self._transfer("drawer_filled", request, caller))

    async def DropCash(self, request: pb.DropCashRequest, caller: Caller) -> pb.DropCashResponse:
        return pb.DropCashResponse(line=await self._transfer("drawer_dropped", request, caller))

    async def CloseDrawer(
        self, request: pb.CloseDrawerRequest, caller: Caller
    ) -> pb.CloseDrawerResponse:
        reason = check_text("reason", request.reason, empty=True)
        hand_to = check_text("hand_to", request.hand_to, MAX_ID_CHARS, empty=True)
        fields = ("CloseDrawer", request.drawer, request.counted_cents, reason, hand_to)
        decide = partial(drawers.close, _asker(caller), request)
        outcome = await self._run(request, caller, fields, decide, request.drawer)
        view, _ = await self._drawer(outcome.event.drawer, caller)
        return pb.CloseDrawerResponse(drawer=drawer_views.as_closed(view, outcome))

    async def CorrectCount(
        self, request: pb.CorrectCountRequest, caller: Caller
    ) -> pb.CorrectCountResponse:
        reason = check_text("reason", request.reason)
        fields = ("CorrectCount", request.drawer, request.counted_cents, reason)
        decide = partial(drawers.correct_count, _asker(caller), request)
        outcome = await self._run(request, caller, fields, decide, request.drawer)
        return pb.CorrectCountResponse(line=drawer_views.drawer_line(outcome))

    async def GetDrawer(self, request: pb.GetDrawerRequest, caller: Caller) -> pb.GetDrawerResponse:
        token = check_page_token(request.page_token, "a drawer")
        try:
            view, newest = await self._drawer(request.drawer, caller)
        except Refused as refused:
            if refused.reason != WalletReason.NO_OPEN_DRAWER:
                raise
            return pb.GetDrawerResponse()
        found = await self._history.drawer_entries(
            view.number, int(token or newest), _page_size(request.page_size)
        )
        older = found[-1].event.drawer_previous if found else 0
        return pb.GetDrawerResponse(
            drawer=view,
            lines=map(drawer_views.drawer_line, found),
            next_page_token=str(older or ""),
        )

    async def ListDrawers(
        self, request: pb.ListDrawersRequest, caller: Caller
    ) -> pb.ListDrawersResponse:
        token = check_page_token(request.page_token, "a list of drawers")
        last = await self._command_loop.submit(lambda writer: writer.books.floor.last_drawer)
        newest = min(last, int(token or last))
        older = max(0, newest - _page_size(request.page_size))
        numbers = range(newest, older, -1)

        def read(ledger_writer: LedgerWriter) -> list[pb.Drawer]:
            books, floor = ledger_writer.books, ledger_writer.books.floor
            still_open = [] if token else sorted(floor.open_drawers, reverse=True)
            closed = [number for number in numbers if number not in floor.open_drawers]
            return [
                drawer_views.drawer(floor, books.drawer(number), caller.subject)
                for number in (*still_open, *closed)
            ]

        found = await self._command_loop.submit(read, list(map(accounts.drawer, numbers)))
        return pb.ListDrawersResponse(drawers=found, next_page_token=str(older or ""))

    async def TransferWithBank(
        self, request: pb.TransferWithBankRequest, caller: Caller
    ) -> pb.TransferWithBankResponse:
        fields = ("TransferWithBank", request.amount_cents, check_text("reason", request.reason))
        decide = partial(drawers.transfer_with_bank, request)
        outcome = await self._run(request, caller, fields, decide)
        return pb.TransferWithBankResponse(line=drawer_views.vault_line(outcome))

    async def CountVault(
        self, request: pb.CountVaultRequest, caller: Caller
    ) -> pb.CountVaultResponse:
        reason = check_text("reason", request.reason, empty=True)
        fields = ("CountVault", request.counted_cents, reason)
        outcome = await self._run(request, caller, fields, partial(drawers.count_vault, request))
        return pb.CountVaultResponse(line=drawer_views.vault_line(outcome))

    async def GetVault(self, request: pb.GetVaultRequest, caller: Caller) -> pb.GetVaultResponse:
        token, size = check_page_token(request.page_token, "the vault"), request.page_size
        found = await self._history.vault_entries(int(token or MAX_POSITION), _page_size(size) + 1)
        page = found[: _page_size(size)]
        return pb.GetVaultResponse(
            lines=drawer_views.vault_lines(page),
            next_page_token=str(page[-1].entry.position) if len(found) > len(page) else "",
        )

    async def _transfer(
        self, fact: str, request: pb.FillDrawerRequest | pb.DropCashRequest, caller: Caller
    ) -> pb.CashLine:
        number, cents = request.drawer, request.amount_cents
        decide = partial(drawers.fill_or_drop, fact, _asker(caller), number, cents)
        outcome = await self._run(request, caller, (fact, number, cents), decide, number)
        return drawer_views.drawer_line(outcome)

    async def _run(
        self,
        request: _NeedsApproval,
        caller: Caller,
        fields: tuple[object, ...],
        decide: Callable[[str, Books, int], Sequence[LedgerEvent]],
        number: int = 0,
    ) -> LedgerRecord:
        """Runs a command that needs a second person, about the drawer of that number."""
        approved = with_approval(self._tokens, request.approver_token, caller, decide)
        command = make_command(caller.subject, request.request_id, fields, approved)
        outcome = await run_command(self._command_loop, command, [accounts.drawer(number)])
        if outcome.entry.kind == "count_differed":
            raise Refused(WalletReason.COUNT_DIFFERS)
        return outcome

    async def _drawer(self, number: int, caller: Caller) -> tuple[pb.Drawer, int]:
        """A drawer as the caller may see it, and the position of its latest entry."""

        def read(ledger_writer: LedgerWriter) -> tuple[pb.Drawer, int]:
            books = ledger_writer.books
            drawer = drawers.find(books, _asker(caller), number)
            return drawer_views.drawer(books.floor, drawer, caller.subject), drawer.last_position

        return await self._command_loop.submit(read, [accounts.drawer(number)])


def _asker(caller: Caller) -> drawers.Asker:
    return drawers.Asker(caller.subject, caller.role)


def _page_size(asked: int) -> int:
    return min(asked or _PAGE_SIZE, _MAX_PAGE_SIZE)
