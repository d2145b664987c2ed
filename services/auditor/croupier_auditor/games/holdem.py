"""Hold'em's `GameReporting`. It has hand histories, and no pay tables."""

from collections.abc import Iterable, Mapping, Sequence

from croupier.games.deck import Deck
from croupier.games.events import Fact
from croupier.games.physical.record import cards_of
from croupier.games.table.state import Table
from croupier.phh.writer import write_hand
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.jackpot_pb2 import JackpotSettings
from croupier.v1.ledger_pb2 import JackpotPlayed
from croupier.v1.table_pb2 import TableSettings
from croupier_auditor.games.figures import MICRO, Category, JackpotBetFigures, Rating, ReturnFigures


def returns(settings: TableSettings, showdown: Showdown) -> Iterable[ReturnFigures]:
    return ()


def ratings(settings: TableSettings, showdown: Showdown) -> Mapping[int, Rating]:
    """A player's theoretical loss is their share of the rake, since the rest goes to players."""
    staked = {result.sitting: -result.net_cents for result in showdown.results}
    for pot in showdown.holdem.pots:
        for share in pot.winners:
            staked[share.sitting] += share.amount_cents
    rakes = _shared_out(showdown.house_cents, staked)
    return {
        sitting: Rating(cents, rakes[sitting], rakes[sitting] * MICRO)
        for sitting, cents in staked.items()
    }


def jackpot_figures(
    settings: JackpotSettings, meter_cents: int, played: JackpotPlayed
) -> JackpotBetFigures:
    """The drop is no bet, and all of it goes back to players."""
    return JackpotBetFigures([], {})


def _shared_out(cents: int, weights: Mapping[int, int]) -> dict[int, int]:
    """Shares that add up to `cents`. The odd cents go to those whom rounding down cost most."""
    if not cents:
        return dict.fromkeys(weights, 0)
    whole = sum(weights.values())
    shares = {key: cents * weight // whole for key, weight in weights.items()}
    by_loss = sorted(weights, key=lambda key: -(cents * weights[key] % whole))
    for key in by_loss[: cents - sum(shares.values())]:
        shares[key] += 1
    return shares


def categories() -> Mapping[str, Category]:
    return {}


def category_dealt(showdown: Showdown) -> str | None:
    return None


def cards_by_chance(showdown: Showdown) -> bytes:
    """Players show their good hands more often than their bad ones, so only the board counts."""
    return showdown.board


def hand_history(table: Table, facts: Sequence[Fact], secret: bytes) -> str | None:
    events = [fact.event for fact in facts]
    players = {sitting.id: sitting.player_id for sitting in table.sittings.values()}
    if not (showdown := events[-1].showdown).card_source:
        return write_hand(events, Deck(secret), players)
    known = cards_of(facts, secret).players
    cards = {result.sitting: known.get(result.sitting, b"") for result in showdown.results}
    return write_hand(events, cards, players)


def receipt(events: Sequence[TableEvent], cards: Mapping[int, bytes]) -> str:
    """There is none, because the deck's secret would give away the folded cards."""
    return ""
