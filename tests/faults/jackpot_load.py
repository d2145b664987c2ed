"""A jackpot for each game, which tables on every dealer feed. Bad beats are common."""

from croupier.client.stakes import Game
from croupier.journal import LEDGER_LOG
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.jackpot_service_pb2 import OpenJackpotRequest
from croupier.v1.jackpot_service_pb2_grpc import JackpotServiceStub
from croupier.v1.ledger_pb2 import LedgerEvent
from tests.jackpots.terms import easy_bad_beat, progressive
from tests.simulator.model.jackpots import Jackpots

_JACKPOTS = {
    Game.HOLDEM: ("beat", easy_bad_beat(seed_cents=10_00, reserve_basis_points=3_333)),
    Game.GRAND_PRIX: ("gold", progressive(contribution_basis_points=1_333)),
}


async def open_jackpots(wallet):
    """Gives their ids, by game."""
    for jackpot_id, settings in _JACKPOTS.values():
        request = OpenJackpotRequest(
            request_id=jackpot_id, jackpot_id=jackpot_id, settings=settings
        )
        await wallet.call(JackpotServiceStub(wallet.channel).OpenJackpot, request)
    return {game: jackpot_id for game, (jackpot_id, _) in _JACKPOTS.items()}


def add_progressive(seat, action):
    stake_cents = seat.table.settings.grand_prix.progressive.stake_cents
    others = *action.bets_cents, action.five_card_bonus_cents, action.three_card_bonus_cents
    if action.bets_cents and sum(others) + stake_cents <= seat.stack_cents:
        action.progressive_cents = stake_cents
    return action


def check_jackpots(entries, books):
    """Follows the pools with the simulator's model. Nobody approves a prize, so all are held."""
    model, players, held_cents = Jackpots(), {}, 0
    ledger = [entry for entry in entries if entry.log == LEDGER_LOG]
    for entry in ledger:
        if entry.kind == "buy_in_granted":
            event = LedgerEvent.FromString(entry.body)
            players.setdefault(event.table_id, {})[event.buy_in_granted.sitting] = event.player_id
    for entry in entries:
        if entry.kind == "showdown":
            event = TableEvent.FromString(entry.body)
            model.showdown(entry.stream, event, players.get(entry.stream))
    assert model.unbooked, "no hand fed a jackpot"
    for entry in ledger:
        if entry.kind.startswith("jackpot_"):
            event = LedgerEvent.FromString(entry.body)
            postings = {posting.account: posting.amount_cents for posting in event.postings}
            held_cents += sum(cents for _, cents in model.ledger_entry(entry.kind, event, postings))
    assert not model.unbooked, f"claims were lost: {list(model.unbooked)[:3]}"
    assert books.held_cents == held_cents, f"the books hold other wins than the prizes: {books}"
