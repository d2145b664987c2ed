"""What a player can ask of a table. Unary calls and streams both come here."""

from collections.abc import Callable
from functools import partial

from croupier.games.events import Fact, seal_context
from croupier.games.game import Sitting
from croupier.games.reasons import TableReason
from croupier.games.table import chips, play, seating, showing
from croupier.games.table.state import Table
from croupier.journal import Entry
from croupier.money import check_amount
from croupier.refusals import CallReason, Refused, Status
from croupier.runtime.security.identity import Caller
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier.v1.action_pb2 import Action
from croupier.v1.events_pb2 import TableEvent, TablePrivate
from croupier_dealer.engine.idempotency import Request, digest_of, request_key
from croupier_dealer.engine.writer_session import DealerWriter
from croupier_dealer.reasons import DealerReason
from croupier_dealer.tables.live_table import LiveTable
from croupier_dealer.tables.principals import Principals
from croupier_dealer.tables.subscribers import Subscriber

MAX_RESUMED_EVENTS = 1_000
_SEARCH_PAGE = 50
_KIND_ALONE_BYTES = 2

_MAY_BE_A_RETRY = (
    TableReason.DECISION_CLOSED,
    TableReason.NOT_YOUR_TURN,
    TableReason.NO_SUCH_SITTING,
)

# The command may have acted, or may yet, so its caller must send it again.
_NO_ANSWER_YET = (DealerReason.WRONG_DEALER, DealerReason.TABLE_QUARANTINED, CallReason.OVERLOADED)

SittingRequest = pb.BuyChipsRequest | pb.SitOutRequest | pb.SitInRequest | pb.LeaveRequest


def act(writer: DealerWriter, principals: Principals, request: pb.ActRequest) -> Entry:
    """Plays an action, and gives its uncommitted entry. If it refuses, try `first_answer`."""
    live = writer.registry.table(request.table_id)
    sitting = live.table.sitting(request.sitting)
    key = request_key(principals.player_in_hand(sitting.player_id, live.table), request.request_id)
    action = request.action
    try:
        fact = play.act(live.table, sitting.id, request.decision, action)
        if action.ByteSize() > _KIND_ALONE_BYTES and _has_unread_fields(live, action, fact):
            fact = Fact(fact.event, TablePrivate(digest=digest_of(action)))
    except Refused:
        raise
    except Exception as error:
        raise live.quarantine(error) from error
    return live.play(fact, request=key)


async def first_answer(
    writer: DealerWriter, principals: Principals, request: pb.ActRequest, refused: Refused
) -> pb.Receipt:
    """The receipt of an action that was refused only because it had been taken already."""
    if refused.reason in _MAY_BE_A_RETRY:
        live = writer.registry.table(request.table_id)
        key = request_key(await _player_at(live, principals, request.sitting), request.request_id)
        opening, entry = await _decision(live, request.sitting, request.decision)
        if opening and entry and entry.request == key:
            if not _came_from(live, entry, opening, request.action):
                raise Refused(CallReason.REQUEST_CONFLICT)
            await writer.commits.committed()
            return receipt(entry)
    raise refused


async def sit(writer: DealerWriter, player: Caller, request: pb.SitRequest) -> pb.Receipt:
    if player.role != ROLE_PLAYER:
        raise Refused(CallReason.ROLE_NOT_ALLOWED, "sitting down takes a player's token")
    if request.buy_in_cents and request.wait:
        raise Refused(CallReason.BAD_FIELD, "a player who waits for a seat buys chips afterwards")
    control = writer.deps.control
    if control.shut or control.is_barred(player.subject):
        # Read the control log before refusing: the floor may have been reopened, or the bar lifted,
        # since the last poll.
        await control.catch_up()
    sat = receipt(
        await _once(writer, player, request, partial(_decide_sit, writer, player, request))
    )
    if request.buy_in_cents:
        await _buy_or_get_up(writer, player, request, sat.sitting)
    return sat


def _decide_sit(writer: DealerWriter, player: Caller, request: pb.SitRequest, table: Table) -> Fact:
    control, live = writer.deps.control, writer.registry.tables[table.id]
    if control.shut:
        raise Refused(CallReason.FLOOR_SHUT)
    if control.is_barred(player.subject):
        raise Refused(DealerReason.PLAYER_BARRED)
    seat = request.seat
    # Those on the waiting list come before a player who walks up.
    writer.seat_calls.fill(live)
    # Use the token's position if it is later, so that an unread sign-out from before this sign-in
    # does not unseat the player.
    position = max(control.position, player.origin.position if player.origin else 0)
    fact = seating.sit(
        table,
        player.subject,
        seat,
        wait=request.wait,
        post_blind=request.post_blind,
        arrival=TablePrivate(control_position=position),
    )
    if request.buy_in_cents:
        cents = check_amount(request.buy_in_cents)
        chips.check_buy_in(table, Sitting(0, player.subject), cents, live.now_ms())
    return fact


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
            await _once(
                writer, player, request, lambda t: seating.leave(t, sitting), step="\tleave"
            )
        except Refused as unseating:
            if unseating.reason not in (TableReason.NO_SUCH_SITTING, TableReason.ALREADY_LEAVING):
                raise
        raise


async def buy_chips(
    writer: DealerWriter, principals: Principals, request: pb.BuyChipsRequest
) -> pb.Receipt:
    player = await _player_at(writer.registry.table(request.table_id), principals, request.sitting)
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

    requested = await _once(writer, player, request, decide, step=step, buys_chips=True)
    return receipt(await writer.buy_ins.granted(requested))


async def show_hand(
    writer: DealerWriter, principals: Principals, request: pb.ShowHandRequest
) -> pb.Receipt:
    live = writer.registry.table(request.table_id)
    player = await _player_at(live, principals, request.sitting)
    # The hand is over, so its secret is read back from the entry that began it.
    finished = live.table.finished
    start = await live.history(finished.start_version - 1, 1) if finished else []

    def decide(table: Table) -> Fact:
        hand = showing.showable(table, request.sitting, request.hand)
        if not start or start[0].version != hand.start_version:
            raise Refused(TableReason.NOTHING_TO_SHOW)
        started, private = Fact.decode(start[0].body, start[0].private)
        if player.origin and player.origin.reset_position > started.hand_started.control_position:
            raise Refused(CallReason.HAND_PREDATES_RESET)
        context = seal_context(table.id, hand.number)
        secret = writer.deps.dealer_seal.open(private.sealed_secret if private else b"", context)
        cards = showing.cards_of(hand, request.sitting, secret)
        event = showing.show(table, request.sitting, hand.number, cards).event
        # The auditor checks the cards by this, with no need to look back at the hand.
        return Fact(
            event, TablePrivate(sealed_secret=writer.deps.auditor_seal.seal(secret, context))
        )

    return receipt(await _once(writer, player, request, decide))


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
        return seating.sit_in(table, request.sitting, post_blind=request.post_blind)

    return await _for_sitting(writer, principals, request, decide)


async def leave(
    writer: DealerWriter, principals: Principals, request: pb.LeaveRequest
) -> pb.Receipt:
    def decide(table: Table) -> Fact:
        return seating.leave(table, request.sitting, finish_hand=request.finish_hand)

    return await _for_sitting(writer, principals, request, decide)


async def watch(
    writer: DealerWriter, subscriber: Subscriber, request: pb.WatchRequest
) -> LiveTable:
    """Subscribes to a table. The first update goes out after the next commit."""
    live = writer.registry.table(request.table_id)
    missed: list[bytes] = []
    if request.HasField("after_version"):
        if not 0 <= live.table.version - request.after_version <= MAX_RESUMED_EVENTS:
            raise Refused(DealerReason.TOO_FAR_BEHIND)
        entries = await live.history(request.after_version, 2 * MAX_RESUMED_EVENTS)
        if request.after_version + len(entries) != live.table.version:
            raise Refused(DealerReason.TOO_FAR_BEHIND)
        missed = [entry.body for entry in entries]
    live.subscribers.join(
        subscriber, missed, live.deck, live.now_ms(), snapshots=request.always_snapshot
    )
    return live


def receipt(entry: Entry) -> pb.Receipt:
    return pb.Receipt(version=entry.version, sitting=TableEvent.FromString(entry.body).sitting)


async def _for_sitting(
    writer: DealerWriter,
    principals: Principals,
    request: SittingRequest,
    decide: Callable[[Table], Fact],
) -> pb.Receipt:
    player = await _player_at(writer.registry.table(request.table_id), principals, request.sitting)
    return receipt(await _once(writer, player, request, decide))


async def _once(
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
    writer.registry.table(request.table_id)
    return await writer.requests.once(
        Request(
            request_key(player, request.request_id) + step,
            request,
            lambda: writer.registry.table(request.table_id),
            lambda live: [decide(live.table)],
            TablePrivate(terminal_id=player.terminal),
            writer.buy_ins.ask if buys_chips else None,
            involves_money=buys_chips,
        )
    )


async def _player_at(live: LiveTable, principals: Principals, sitting_id: int) -> Caller:
    """The player of a sitting, even of one that is over, whose last command may be retried."""
    if sitting := live.table.sittings.get(sitting_id):
        return principals.player(sitting.player_id)
    for entry in await live.history(sitting_id - 1, 1) if sitting_id else ():
        event, private = Fact.decode(entry.body, entry.private)
        if event.sitting == sitting_id and private is not None:
            return principals.player(private.player_id)
    raise Refused(TableReason.NO_SUCH_SITTING, str(sitting_id))


def _has_unread_fields(live: LiveTable, action: Action, fact: Fact) -> bool:
    """Whether the action has fields that its event does not show.

    Its digest is then stored, since nothing else could tell a retry from a conflict.
    """
    hand = live.table.hand
    return hand is not None and action != hand.action_behind(fact.event)


def _came_from(live: LiveTable, entry: Entry, opening: Entry, action: Action) -> bool:
    event, private = Fact.decode(entry.body, entry.private)
    if private is not None and private.digest:
        return private.digest == digest_of(action)
    return action == live.table.game.action_behind(event, TableEvent.FromString(opening.body))


async def _decision(
    live: LiveTable, sitting_id: int, decision: int
) -> tuple[Entry | None, Entry | None]:
    """The entry that opened a decision, and the sitting's answer, which follows it closely."""
    opening, after = None, decision - 1
    while decision and (page := await live.history(after, _SEARCH_PAGE)):
        opening = opening or page[0]
        for entry in page:
            event = TableEvent.FromString(entry.body)
            if (event.sitting, event.decision) == (sitting_id, decision):
                return opening, entry
            if event.decision > decision or not event.hand or entry.kind in ("showdown", "void"):
                return opening, None
        after = page[-1].version
    return opening, None
