"""Before the first hand: signing in, and choosing a table and a buy-in, or a tournament."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from croupier.client.bots.own_tables import PREFIX
from croupier.client.bots.own_tournaments import SERIES
from croupier.client.connection import Connection
from croupier.client.player import Player
from croupier.client.stakes import Game
from croupier.games.setting_checks import check_whole_chips
from croupier.money import format_money, parse_money
from croupier.refusals import Refused
from croupier.tournament_ids import series_of
from croupier.tournaments.settings import entry_cents
from croupier.v1.dealer_pb2 import TableSummary
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN
from croupier.v1.tournament_service_pb2 import TournamentSummary, TournamentView
from croupier_cli.connect.sign_in import card_player, demo_player
from croupier_cli.games.amounts import span
from croupier_cli.games.registry import presenter_for
from croupier_cli.options import GameChoice
from croupier_cli.play.screen import Screen
from croupier_cli.printable import printable
from croupier_cli.render.styled import listing
from croupier_cli.render.table import seats_text, stakes_text
from croupier_cli.render.tournament import clock_text, players_text, terms_lines
from croupier_ops.errors import UsageError

_MOST_LISTED = 30
# A quarantined table is listed without its settings, so it has no game to be sorted by.
_QUARANTINED_ORDER = (1, 0)

Choice = TypeVar("Choice")


class SignedIn(NamedTuple):
    player: Player
    is_demo: bool


async def sign_in(screen: Screen, terminal: Connection, name: str, card: str) -> SignedIn:
    """Signs in as a demo player, or by card and PIN. `terminal` is a connection to the wallet."""
    if not card and (player := await demo_player(terminal, name, screen.say)):
        return SignedIn(player, is_demo=True)
    card = card or await screen.ask("Card number: ")
    pin = await screen.ask("PIN: ", secret=True)
    return SignedIn(await card_player(terminal, card, pin), is_demo=False)


async def choose_game(
    screen: Screen,
    tables: list[TableSummary],
    tournaments: list[TournamentSummary],
    named: str,
    game: GameChoice | None,
) -> TableSummary | TournamentSummary:
    """With a pipe it takes the first table, unless a tournament was asked for."""
    if named:
        return _named(named, tables, tournaments)
    only_events = game == GameChoice.TOURNAMENT
    suitable = [] if only_events else [table for table in tables if _suits(table, game)]
    suitable = sorted(suitable, key=_order)[:_MOST_LISTED]
    events = _open_events(tournaments) if only_events or (screen.is_live and not game) else []
    choices: list[TableSummary | TournamentSummary] = [*suitable, *events]
    if not choices:
        what = "tournament" if only_events else f"{game} table" if game else "table"
        raise UsageError(f"No {what} is open")
    if not screen.is_live or len(choices) == 1:
        return choices[0]
    if suitable:
        rows = [_row(number, table) for number, table in enumerate(suitable, 1)]
        screen.say(listing(["", "Table", "Game", "Buy-in", "Seats"], rows))
    if events:
        rows = [_event_row(number, each) for number, each in enumerate(events, len(suitable) + 1)]
        screen.say(listing(["", "Tournament", "Entry", "Players", ""], rows))
    numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
    usual = str(len(suitable) + 1 if events and events[0].own.standing.rank else 1)
    return await _ask(
        screen,
        f"Which {'one' if events else 'table'}? [{usual}] ",
        lambda line: numbered.get(line or usual) or _named(line, tables, tournaments),
    )


async def agrees_to_enter(screen: Screen, view: TournamentView) -> bool:
    """Shows what an entry costs, and asks a person at a keyboard."""
    screen.say(
        f"{printable(view.settings.name)}: {clock_text(view)}; {players_text(view)}.", "bold"
    )
    for line in terms_lines(view.settings):
        screen.say(line)

    def read(line: str) -> bool:
        if line.lower() not in ("", "y", "yes", "n", "no"):
            raise UsageError("Type yes or no")
        return not line.lower().startswith("n")

    return not screen.is_live or await _ask(screen, "Enter? [yes] ", read)


async def choose_buy_in(
    screen: Screen, allowed_cents: tuple[int, int], usual_cents: int, chip_cents: int
) -> int:
    least_cents, most_cents = allowed_cents
    usual_cents = min(max(usual_cents, least_cents), most_cents)
    if not screen.is_live or least_cents == most_cents:
        return usual_cents

    def read(line: str) -> int:
        cents = parse_money(line) if line else usual_cents
        if not least_cents <= cents <= most_cents:
            raise UsageError(f"You can buy {span(*allowed_cents)}")
        check_whole_chips(cents, chip_cents)
        return cents

    prompt = f"Buy in for how much, {span(*allowed_cents)}? [{format_money(usual_cents)}] "
    return await _ask(screen, prompt, read)


async def _ask(screen: Screen, prompt: str, read: Callable[[str], Choice]) -> Choice:
    while True:
        line = await screen.ask(prompt)
        if line.lower() in ("q", "quit", "exit", "leave"):
            raise EOFError
        try:
            return read(line)
        except (Refused, UsageError) as mistake:
            screen.say(str(mistake), "yellow")


def _named(
    name: str, tables: list[TableSummary], tournaments: list[TournamentSummary]
) -> TableSummary | TournamentSummary:
    """A series' name stands for the event that the player is in, or else its open one."""
    wanted, events = name.lower(), _open_events(tournaments)
    for table in tables:
        if table.table_id == wanted and not table.quarantined:
            return table
    by_id = [each for each in tournaments if each.view.tournament_id == wanted]
    if found := by_id or [each for each in events if series_of(each.view.tournament_id) == wanted]:
        return found[0]
    ids = [table.table_id for table in sorted(tables, key=_order)][:8]
    some = ", ".join(ids + [each.view.tournament_id for each in events][:4]) or "none"
    raise UsageError(f"No open table or tournament is called {name[:50]!r}. There are: {some}")


def _suits(table: TableSummary, game: GameChoice | None) -> bool:
    is_open = table.view.status == TABLE_STATUS_OPEN and not table.table_id.startswith(PREFIX)
    return bool(is_open or table.own_sitting) and (
        game is None or Game(game) == presenter_for(table.view.settings).game
    )


def _open_events(tournaments: list[TournamentSummary]) -> list[TournamentSummary]:
    """Those that the player is in, and then those that they may enter, the soonest first."""
    events = [
        each
        for each in tournaments
        if each.own.standing.rank
        or (each.own.may_register and series_of(each.view.tournament_id) != SERIES)
    ]
    events.sort(key=lambda each: (not each.own.standing.rank, each.view.settings.starts_ms))
    return events[:_MOST_LISTED]


def _event_row(number: int, summary: TournamentSummary) -> list[str]:
    view = summary.view
    return [
        str(number),
        view.tournament_id,
        format_money(entry_cents(view.settings)),
        players_text(view) + " (you)" * bool(summary.own.standing.rank),
        clock_text(view),
    ]


def _order(table: TableSummary) -> tuple[bool, bool, tuple[int, int], int]:
    """Sorts a table where the player has a seat first, and then by game and by least buy-in."""
    settings = table.view.settings
    is_own, is_for_bots = bool(table.own_sitting), table.table_id.startswith(PREFIX)
    game = (
        _QUARANTINED_ORDER if table.quarantined else presenter_for(settings).lobby_order(settings)
    )
    return not is_own, is_for_bots, game, settings.min_buy_in_cents


def _row(number: int, table: TableSummary) -> list[str]:
    settings = table.view.settings
    return [
        str(number),
        table.table_id,
        stakes_text(settings),
        span(settings.min_buy_in_cents, settings.max_buy_in_cents),
        seats_text(table.view) + " (you)" * bool(table.own_sitting),
    ]
