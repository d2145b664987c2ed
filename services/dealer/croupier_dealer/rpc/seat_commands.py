"""A player sits, buys chips, sits out and leaves. Unary calls and streams both come here."""

from collections.abc import Callable
from functools import partial

from croupier.games.events import Fact
from croupier.games.game import Sitting
from croupier.games.physical.reasons import PhysicalReason
from croupier.games.reasons import TableReason
from croupier.games.table import chips, seating
from croupier.games.table.state import Table
from croupier.money import check_amount
from croupier.refusals import CallReason, Refused, Status
from croupier.runtime.security.identity import Caller
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier.v1.events_pb2 import TablePrivate
from croupier_dealer.engine.writer_session import DealerWriter
from croupier_dealer.reasons import DealerReason
from croupier_dealer.rpc.player_requests import (
    SittingRequest,
    catch_up_if_stopped,
    check_may_play,
    once,
    player_at,
    receipt,
)
from croupier_dealer.tables.principals import Principals

# The command may have acted, or may yet, so its caller must send it again.
_NO_ANSWER_YET = (DealerReason.WRONG_DEALER, DealerReason.TABLE_QUARANTINED, CallReason.OVERLOADED)


async def sit(writer: DealerWriter, player: Caller, request: pb.SitRequest) -> pb.Receipt:
    if player.role != ROLE_PLAYER:
        raise Refused(CallReason.ROLE_NOT_ALLOWED, "sitting down takes a player's token")
    if request.buy_in_cents and request.wait:
        raise Refused(CallReason.BAD_FIELD, "a player who waits for a seat buys chips afterwards")
    await catch_up_if_stopped(writer.deps.control, player.subject)
    sat = receipt(
        await once(writer, player, request, partial(_decide_sit, writer, player, request))
    )
    if request.buy_in_cents:
        await _buy_or_get_up(writer, player, request, sat.sitting)
    return sat


def _decide_sit(writer: DealerWriter, player: Caller, request: pb.SitRequest, table: Table) -> Fact:
    control, live = writer.deps.control, writer.registry.tables[table.id]
    check_may_play(control, player.subject)
    if table.settings.cards and not request.plays_physical_cards:
        raise Refused(PhysicalReason.CARDS_ARE_PHYSICAL)
    seat = _fixed_seat(player, request) or request.seat
    # Those on the waiting list come before a player who walks up.
    writer.seat_calls.fill(live)
    # Use the token's position if it is later, so that an unread sign-out from before this sign-in
    # does not unseat the player.
    position = max(control.position, player.origin.position if player.origin else 0)
    fact = seating.sit(
        table,
        player.subject,
        seat,
        wait=request.wait and not player.fixed_table,
        post_blind=request.post_blind,
        arrival=TablePrivate(control_position=position, fixed_seat=bool(player.fixed_table)),
    )
    if request.buy_in_cents:
        cents = check_amount(request.buy_in_cents)
        chips.check_buy_in(table, Sitting(0, player.subject), cents, live.now_ms())
    return fact


def _fixed_seat(player: Caller, request: pb.SitRequest) -> int:
    """The seat that the player's terminal is fixed to, or 0. Refuses any other table or seat."""
    table_id, seat = player.fixed_table, player.fixed_seat
    if table_id and (request.table_id != table_id or (seat and request.seat not in (0, seat))):
        where = f"seat {seat} at {table_id}" if seat else table_id
        raise Refused(TableReason.SEAT_IS_FIXED, where, table_id=table_id, seat=str(seat))
    return seat


async def _buy_or_get_up(
    writer: DealerWriter, player: Caller, request: pb.SitRequest, sitting: int
) -> None:
    """The rest of a Sit with a buy-in. Each step acts once, so a retry goes on where it stopped."""
    try:
        await _buy(writer, player, request, sitting, request.buy_in_cents, step="\tchips")
    except Refused as refused:
        if refused.code == Status.UNAVAILABLE or refused.reason in _NO_ANSWER_YET:
            raise
        try:
            await once(writer, player, request, lambda t: seating.leave(t, sitting), step="\tleave")
        except Refused as unseating:
            if unseating.reason not in (TableReason.NO_SUCH_SITTING, TableReason.ALREADY_LEAVING):
                raise
        raise


async def buy_chips(
    writer: DealerWriter, principals: Principals, request: pb.BuyChipsRequest
) -> pb.Receipt:
    live = await writer.registry.find(request.table_id)
    player = await player_at(live, principals, request.sitting)
    return await _buy(writer, player, request, request.sitting, request.amount_cents)


async def _buy(
    writer: DealerWriter,
    player: Caller,
    request: pb.SitRequest | pb.BuyChipsRequest,
    sitting: int,
    cents: int,
    step: str = "",
) -> pb.Receipt:
    def decide(table: Table) -> Fact:
        if writer.deps.control.shut:
            raise Refused(CallReason.FLOOR_SHUT)
        return chips.request_buy_in(
            table, sitting, cents, writer.registry.tables[table.id].now_ms()
        )

    requested = await once(writer, player, request, decide, step=step, buys_chips=True)
    return receipt(await writer.buy_ins.granted(requested))


async def sit_out(
    writer: DealerWriter, principals: Principals, request: pb.SitOutRequest
) -> pb.Receipt:
    return await _for_sitting(
        writer, principals, request, lambda t: seating.sit_out(t, request.sitting)
    )


async def sit_in(
    writer: DealerWriter, principals: Principals, request: pb.SitInRequest
) -> pb.Receipt:
    def decide(table: Table) -> Fact:
        if own_id := table.settings.tournament_id:
            # A barred or disqualified player keeps the seat for now, and must stay away from it.
            player_id = table.sitting(request.sitting).player_id
            check_may_play(writer.deps.control, player_id)
            writer.tournaments.running_as_it_is(own_id).playing(player_id)
        return seating.sit_in(table, request.sitting, post_blind=request.post_blind)

    return await _for_sitting(writer, principals, request, decide)


async def leave(
    writer: DealerWriter, principals: Principals, request: pb.LeaveRequest
) -> pb.Receipt:
    def decide(table: Table) -> Fact:
        return seating.leave(table, request.sitting, finish_hand=request.finish_hand)

    return await _for_sitting(writer, principals, request, decide)


async def _for_sitting(
    writer: DealerWriter,
    principals: Principals,
    request: SittingRequest,
    decide: Callable[[Table], Fact],
) -> pb.Receipt:
    live = await writer.registry.find(request.table_id)
    player = await player_at(live, principals, request.sitting)
    return receipt(await once(writer, player, request, decide))
