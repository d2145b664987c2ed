"""What commands share: who is asking, whether they may, and acting once."""

from collections.abc import Callable

from croupier.games.events import Fact
from croupier.games.reasons import TableReason
from croupier.games.table.state import Table
from croupier.journal import Entry
from croupier.refusals import CallReason, Refused
from croupier.runtime.control import Control
from croupier.runtime.limits import check_text
from croupier.runtime.request_keys import request_key
from croupier.runtime.security.identity import Caller
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.events_pb2 import TableEvent, TablePrivate
from croupier_dealer.engine.idempotency import Request
from croupier_dealer.engine.writer_session import DealerWriter
from croupier_dealer.reasons import DealerReason
from croupier_dealer.tables.live_table import LiveTable
from croupier_dealer.tables.principals import Principals

SittingRequest = pb.BuyChipsRequest | pb.SitOutRequest | pb.SitInRequest | pb.LeaveRequest


async def once(
    writer: DealerWriter,
    player: Caller,
    request: pb.SitRequest | pb.ShowHandRequest | SittingRequest,
    decide: Callable[[Table], Fact],
    *,
    step: str = "",
    buys_chips: bool = False,
) -> Entry:
    """Carries a command out once. `step` tells apart the steps of a command that has several."""
    # Refuse unless the table is here. Even a retry must go to the table's own dealer, which alone
    # can finish a buy-in.
    await writer.registry.find(request.table_id)
    return await writer.requests.once(
        Request(
            request_key(player.subject, request.request_id) + step,
            request,
            lambda: writer.registry.table(request.table_id),
            lambda live: [decide(live.table)],
            TablePrivate(terminal_id=player.terminal),
            writer.buy_ins.ask if buys_chips else None,
            involves_money=buys_chips,
        )
    )


async def player_at(live: LiveTable, principals: Principals, sitting_id: int) -> Caller:
    """The player of a sitting, even of one that is over, whose last command may be retried."""
    if sitting := live.table.sittings.get(sitting_id):
        return principals.player(sitting.player_id)
    for entry in await live.history(sitting_id - 1, 1) if sitting_id else ():
        event, private = Fact.decode(entry.body, entry.private)
        if event.sitting == sitting_id and private is not None:
            return principals.player(private.player_id)
    raise Refused(TableReason.NO_SUCH_SITTING, str(sitting_id))


def check_may_play(control: Control, player_id: str) -> None:
    if control.shut:
        raise Refused(CallReason.FLOOR_SHUT)
    if control.is_banned(player_id):
        raise Refused(CallReason.PLAYER_BANNED)
    if control.is_barred(player_id):
        raise Refused(DealerReason.PLAYER_BARRED)


async def catch_up_if_stopped(control: Control, player_id: str) -> None:
    """Reads the control log before a refusal, whose cause may have ended since the last poll."""
    if control.shut or control.is_barred(player_id):
        await control.catch_up()


def staff_act(caller: Caller, reason: str) -> TablePrivate:
    return TablePrivate(staff_id=caller.subject, reason=check_text("reason", reason, empty=True))


def receipt(entry: Entry) -> pb.Receipt:
    return pb.Receipt(version=entry.version, sitting=TableEvent.FromString(entry.body).sitting)
