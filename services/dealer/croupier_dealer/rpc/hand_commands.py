"""A player acts in a hand, and shows it. Unary calls and streams both come here."""

from croupier.games.events import Fact, seal_context
from croupier.games.reasons import TableReason
from croupier.games.table import play, showing
from croupier.games.table.state import Table
from croupier.journal import Entry
from croupier.refusals import CallReason, Refused
from croupier.runtime.request_keys import request_key
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.action_pb2 import Action
from croupier.v1.events_pb2 import TableEvent, TablePrivate
from croupier_dealer.engine.idempotency import digest_of
from croupier_dealer.engine.writer_session import DealerWriter
from croupier_dealer.rpc.player_requests import once, player_at, receipt
from croupier_dealer.tables.live_table import LiveTable
from croupier_dealer.tables.principals import Principals
from croupier_dealer.tables.registry import NotFetched

_SEARCH_PAGE = 50

_MAY_BE_A_RETRY = (
    TableReason.DECISION_CLOSED,
    TableReason.NOT_YOUR_TURN,
    TableReason.NO_SUCH_SITTING,
)


def act(writer: DealerWriter, principals: Principals, request: pb.ActRequest) -> Entry:
    """Plays an action, and gives its uncommitted entry. If it refuses, try `first_answer`."""
    return act_at(writer.registry.table(request.table_id), principals, request)


def act_at(live: LiveTable, principals: Principals, request: pb.ActRequest) -> Entry:
    """The same, at a table that the registry has given with no wait since."""
    table, action = live.table, request.action
    sitting = table.sitting(request.sitting)
    principals.check_in_hand(sitting.player_id, table)
    key = request_key(sitting.player_id, request.request_id)
    try:
        fact = play.act(table, sitting.id, request.decision, action)
        is_plain = action.SerializeToString() in table.game.plain_actions
        if not is_plain and _has_unread_fields(live, action, fact):
            fact = Fact(fact.event, TablePrivate(digest=digest_of(action)))
    except Refused:
        raise
    except Exception as error:
        raise live.quarantine(error) from error
    return live.play_action(fact, key)


async def first_answer(
    writer: DealerWriter, principals: Principals, request: pb.ActRequest, refused: Refused
) -> pb.Receipt:
    """The receipt of an action that was refused only because it had been taken already.

    If it was refused because its table was not in memory, it is judged again first.
    """
    if isinstance(refused, NotFetched):
        await writer.registry.fetch(request.table_id)
        try:
            taken = act(writer, principals, request)
        except Refused as refused_again:
            refused = refused_again
        else:
            await writer.commits.committed()
            return receipt(taken)
    if refused.reason in _MAY_BE_A_RETRY:
        live = await writer.registry.find(request.table_id)
        player = await player_at(live, principals, request.sitting)
        key = request_key(player.subject, request.request_id)
        opening, entry = await _decision(live, request.sitting, request.decision)
        if opening and entry and entry.request == key:
            if not _came_from(live, entry, opening, request.action):
                raise Refused(CallReason.REQUEST_CONFLICT)
            await writer.commits.committed()
            return receipt(entry)
    raise refused


async def show_hand(
    writer: DealerWriter, principals: Principals, request: pb.ShowHandRequest
) -> pb.Receipt:
    live = await writer.registry.find(request.table_id)
    player = await player_at(live, principals, request.sitting)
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

    return receipt(await once(writer, player, request, decide))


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
