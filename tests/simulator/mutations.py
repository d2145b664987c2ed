"""Faults planted in the real services, each of which the model must catch."""

from typing import NamedTuple
from unittest.mock import patch

from croupier.games.deck import Deck
from croupier.games.table import dealing, play
from croupier.jackpots.funds import Funds
from croupier.journal import START, TABLE_LOGS
from croupier.tournaments import table_orders
from croupier_dealer.engine.idempotency import IdempotentCommands
from croupier_dealer.outbound.buy_ins import BuyIns
from croupier_dealer.publishing.relay import Relay
from croupier_dealer.rpc import hand_commands
from croupier_dealer.storage.group_commit import GroupCommit
from croupier_dealer.tables import registry
from croupier_dealer.tables.clock import Clock
from croupier_dealer.tables.live_table import LiveTable
from croupier_dealer.tables.principals import Principals
from croupier_dealer.tables.subscribers import Subscribers
from croupier_dealer.tournaments.live_tournament import LiveTournament
from croupier_dealer.tournaments.registry import TournamentRegistry
from croupier_wallet.books import tournaments
from croupier_wallet.books.ledger_writer import LedgerWriter
from croupier_wallet.engine.command_loop import CommandLoop
from croupier_wallet.engine.store import PostgresStore
from croupier_wallet.engine.writer_session import WalletWriter
from tests.simulator.model.guarantees import Guarantee
from tests.simulator.world import JACKPOT_SEEDS, PHYSICAL_SEEDS, TOURNAMENT_SEEDS


class Mutation(NamedTuple):
    owner: object
    name: str
    # Called with the original, and then with its arguments.
    replacement: object
    breaks: Guarantee
    seeds: range
    # For a bug that the usual mix seldom shows: the only faults to inject, and their chances.
    faults: dict | None

    def planted(self):
        original = getattr(self.owner, self.name)
        return patch.object(
            self.owner, self.name, lambda *args, **kw: self.replacement(original, *args, **kw)
        )


MUTATIONS = {}


def _replaces(owner, name, breaks, seeds=range(1, 31), faults=None):
    def register(replacement):
        MUTATIONS[replacement.__name__] = Mutation(owner, name, replacement, breaks, seeds, faults)

    return register


@_replaces(GroupCommit, "after_commit", Guarantee.STORED)
def dealer_answers_before_the_commit(after_commit, commits, deliver, value):
    if deliver.__name__ == "_conclude":
        return deliver(value)
    return after_commit(commits, deliver, value)


@_replaces(GroupCommit, "after_commit", Guarantee.STORED)
def dealer_answers_an_action_with_no_token_before_the_commit(after_commit, commits, deliver, value):
    if deliver.__name__ == "_answer_actions":
        return deliver(value)
    return after_commit(commits, deliver, value)


@_replaces(GroupCommit, "after_commit", Guarantee.STORED)
def dealer_shows_before_the_commit(after_commit, commits, deliver, value):
    if deliver.__name__ == "send":
        return deliver(value)
    return after_commit(commits, deliver, value)


@_replaces(GroupCommit, "add", Guarantee.STORED)
def relay_publishes_before_the_commit(add, commits, entry):
    commits._publish([entry])
    add(commits, entry)


@_replaces(CommandLoop, "_run_batch", Guarantee.STORED)
async def wallet_answers_without_a_commit(run_batch, command_loop, writer):
    with patch.object(writer, "commit", _nothing):
        await run_batch(command_loop, writer)


@_replaces(WalletWriter, "begin", Guarantee.MONEY)
async def wallet_settles_without_its_cursor(begin, *args):
    writer = await begin(*args)
    writer.ledger_writer.books.floor.cursors = dict.fromkeys(TABLE_LOGS, START)
    return writer


@_replaces(LedgerWriter, "replay", Guarantee.MONEY)
def wallet_rebuilds_without_the_citations(replay, ledger_writer, entry, event):
    event.ClearField("cause")
    replay(ledger_writer, entry, event)


@_replaces(PostgresStore, "answers", Guarantee.ONCE)
async def wallet_forgets_request_ids(answers, store, requests):
    return await answers(store, [key for key in requests if not key.startswith("staff:")])


@_replaces(IdempotentCommands, "_look_up", Guarantee.ONCE)
async def dealer_forgets_request_ids(look_up, requests, keys):
    return {}


@_replaces(Principals, "includes", Guarantee.CARDS)
def dealer_sends_everyones_cards(includes, principals, player_id):
    return True


@_replaces(registry, "recover", Guarantee.CARDS)
async def dealer_shuffles_again_after_a_restart(recover, *args):
    recovered = await recover(*args)
    return recovered._replace(deck=Deck(recovered.deck.secret[::-1]))


@_replaces(Subscribers, "join", Guarantee.STREAMS)
def dealer_resumes_with_a_gap(join, subscribers, subscriber, missed, *args, **options):
    join(subscribers, subscriber, missed[1:], *args, **options)


@_replaces(Relay, "_marked_position", Guarantee.STREAMS)
async def relay_never_refills_the_bus(marked_position, relay, log, publisher):
    return relay._cursors[log].published if log in relay._cursors else 0


@_replaces(BuyIns, "ask", Guarantee.PROGRESS)
def dealer_forgets_open_buy_ins(ask, buy_ins, live, request):
    if live._dirty:
        ask(buy_ins, live, request)


@_replaces(LiveTable, "show_down", Guarantee.HISTORY, faults={"ranks_at_a_deadline": 1})
def dealer_shows_down_ahead_of_a_deadline(show_down, live, asked, ranks):
    table = live.table
    if live.ended is None and table.hand is asked.hand and not table.orders.is_paused:
        live.play_unrequested([play.show_down(table, asked.hand, live.deck, ranks)])


@_replaces(Clock, "take_step", Guarantee.CLOCKS)
def dealer_keeps_a_wrong_time(take_step, clock):
    return 0


@_replaces(LiveTable, "follow_clock", Guarantee.CLOCKS, faults={"clock_set_wrong": 0.2})
def dealer_times_turns_by_the_wall_clock(follow_clock, live):
    live._clock.take_step()


@_replaces(hand_commands, "_came_from", Guarantee.ONCE)
def dealer_takes_another_action_for_a_retry(came_from, *arguments):
    return True


@_replaces(table_orders, "_unseat", Guarantee.TOURNAMENTS, TOURNAMENT_SEEDS[:30])
def dealer_leaves_a_moved_player_seated(unseat, tournament, entrant, moving_to=""):
    return () if moving_to else unseat(tournament, entrant)


@_replaces(LiveTournament, "_record", Guarantee.HISTORY, TOURNAMENT_SEEDS[:30])
def dealer_rigs_a_draw(record, live, fact, *arguments):
    """Only the auditor redoes draws."""
    if len(seats := fact.event.seats_drawn.seats) > 1:
        seats[0].entry, seats[1].entry = seats[1].entry, seats[0].entry
    return record(live, fact, *arguments)


@_replaces(
    TournamentRegistry,
    "_unreported_hands",
    Guarantee.PROGRESS,
    TOURNAMENT_SEEDS[:30],
    faults={"table_error": 0.1},
)
async def dealer_forgets_hands_that_ended_in_a_quarantine(unreported_hands, registry, recovered):
    return []


@_replaces(tournaments, "answer", Guarantee.MONEY, TOURNAMENT_SEEDS[:30])
def wallet_keeps_a_cent_of_each_prize(answer, *arguments):
    answered = answer(*arguments)
    if answered.HasField("prize_paid"):
        answered.prize_paid.amount_cents -= 1
    return answered


@_replaces(Funds, "contribute", Guarantee.MONEY, JACKPOT_SEEDS[:30])
def wallet_drops_fractions_of_a_cent(contribute, funds, *arguments):
    """The auditor shares the fault, so only the model's own count shows it."""
    cents = contribute(funds, *arguments)
    funds.fraction = 0
    return cents


@_replaces(dealing, "read_card", Guarantee.CARDS, PHYSICAL_SEEDS[:30])
def dealer_changes_a_reported_card(read_card, code):
    return read_card(code) ^ 1


async def _nothing():
    pass
