"""Lists a dealer's tables: those in memory, and closed ones from the database."""

from croupier.games.table.view import public_view
from croupier.names import plain_words
from croupier.refusals import CallReason, Refused
from croupier.runtime.limits import check_text
from croupier.runtime.security.identity import Caller
from croupier.tournament_ids import tournament_of
from croupier.v1 import dealer_pb2 as pb
from croupier.v1.access_pb2 import ROLE_PLAYER, ROLE_TERMINAL
from croupier_dealer.engine.writer_session import DealerWriter
from croupier_dealer.storage.closed_index import search_text
from croupier_dealer.tables.live_table import LiveTable

MAX_PAGE_SIZE = 2_000


async def list_tables(
    writer: DealerWriter, request: pb.ListTablesRequest, caller: Caller
) -> pb.ListTablesResponse:
    for field in ("page_token", "find", "game"):
        check_text(field, getattr(request, field), empty=True)
    registry, size = writer.registry, min(request.page_size or MAX_PAGE_SIZE, MAX_PAGE_SIZE)
    words = plain_words(request.find) or request.find.split()
    stored: dict[str, bytes] = {}
    if request.only_frozen:
        for table_id in list(writer.deps.control.frozen):
            await registry.fetch(table_id)
    elif request.include_closed or request.only_closed:
        chains = dict(registry.chains)
        stored = await registry.closed.index.page(
            list(chains), request.page_token, size + 1, game=request.game, words=words
        )
        if registry.chains != chains:
            raise Refused(CallReason.NOT_READY, "some tables are changing dealers")
    response = pb.ListTablesResponse(other_dealers=registry.other_dealers())
    table_ids = sorted({*stored, *_in_memory(writer, request, words)})
    # A terminal is offered physical cards only if it says that it can play with them.
    shuffled_only = caller.role in (ROLE_PLAYER, ROLE_TERMINAL) and not request.plays_physical_cards
    for table_id in table_ids[:size]:
        if table_id in registry.tables or table_id in registry.damaged:
            summary = _summary(table_id, registry.tables.get(table_id), caller)
            writer.attendance.note(table_id, summary.own_sitting)
        else:
            summary = pb.TableSummary.FromString(stored[table_id])
            # A table that is out of memory hears of a freeze or a release only when it is loaded.
            summary.view.frozen = table_id in writer.deps.control.frozen
        if not (shuffled_only and summary.view.settings.cards):
            response.tables.append(summary)
    if len(table_ids) > size:
        response.next_page_token = table_ids[size - 1]
    await writer.commits.committed()
    return response


def _in_memory(writer: DealerWriter, request: pb.ListTablesRequest, words: list[str]) -> set[str]:
    registry, with_closed = writer.registry, request.include_closed or request.only_frozen

    def is_sought(table_id: str) -> bool:
        # Nobody can sit at a tournament's table, so no terminal is offered one.
        if tournament_of(table_id):
            return False
        is_closed = table_id in registry.closed
        if is_closed != request.only_closed and not (is_closed and with_closed):
            return False
        if not (request.game or words):
            return True
        live = registry.tables.get(table_id)
        if request.game and not (live and live.table.settings.WhichOneof("game") == request.game):
            return False
        text = search_text(table_id, live.table.settings.name if live else "")
        return all(word in text for word in words)

    table_ids = registry.tables.keys() | registry.damaged
    if request.only_frozen:
        table_ids &= writer.deps.control.frozen.keys()
    return {each for each in table_ids if each > request.page_token and is_sought(each)}


def _summary(table_id: str, live: LiveTable | None, caller: Caller) -> pb.TableSummary:
    if live is None or live.quarantined:
        return pb.TableSummary(table_id=table_id, quarantined=True)
    own = live.table.sitting_of(caller.subject) if caller.role == ROLE_PLAYER else None
    return pb.TableSummary(
        table_id=table_id,
        version=live.table.version,
        view=public_view(live.table),
        own_sitting=own.id if own else 0,
    )
