"""Before the first hand: signing in, and choosing a table and a buy-in."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from croupier.client.bots.own_tables import PREFIX
from croupier.client.connection import Connection
from croupier.client.identity import Identity
from croupier.client.player import Player
from croupier.client.stakes import Game
from croupier.client.wallet import Wallet
from croupier.games.setting_checks import check_whole_chips
from croupier.money import format_money, parse_money
from croupier.refusals import Refused
from croupier.v1.dealer_pb2 import TableSummary
from croupier.v1.table_pb2 import TABLE_STATUS_OPEN
from croupier_cli.games.amounts import span
from croupier_cli.games.registry import presenter_for
from croupier_cli.play.screen import Screen
from croupier_cli.render.table import seats_text, stakes_text
from croupier_cli.render.text import listing
from croupier_ops.errors import UsageError

_PLAY_MONEY_CENTS = 10_000_00
_BROKE_CENTS = 100_00
_MOST_LISTED = 30
# A quarantined table is listed without its settings, so it has no game to be sorted by.
_QUARANTINED_ORDER = (1, 0)

Choice = TypeVar("Choice")


class SignedIn(NamedTuple):
    player: Player
    is_demo: bool


async def sign_in(screen: Screen, terminal: Connection, name: str, card: str) -> SignedIn:
    """Signs in as a demo player, or by card and PIN. `terminal` is a connection to the wallet."""
    if not card:
        try:
            return SignedIn(await _demo_player(screen, terminal, name), is_demo=True)
        except Refused as refused:
            if refused.reason != "NOT_A_DEMO":
                raise
    card = card or await screen.ask("Card number: ")
    session = await Identity(terminal).sign_in_player(card, await screen.ask("PIN: ", secret=True))

    async def renew(token: str) -> str:
        return (await Identity(terminal.as_bearer(token)).renew()).token

    return SignedIn(Player(session.token, renew), is_demo=False)


async def choose_table(
    screen: Screen, tables: list[TableSummary], table_id: str, game: Game | None
) -> TableSummary:
    if table_id:
        return _named(table_id, tables)
    suitable = [table for table in tables if _suits(table, game)]
    if not suitable:
        raise UsageError(f"No {f'{game} ' if game else ''}table is open")
    suitable = sorted(suitable, key=_order)[:_MOST_LISTED]
    if not screen.is_live or len(suitable) == 1:
        return suitable[0]
    rows = [_row(number, table) for number, table in enumerate(suitable, 1)]
    screen.say(listing(["", "Table", "Game", "Buy-in", "Seats"], rows))
    numbered = {str(number): table for number, table in enumerate(suitable, 1)}
    return await _ask(
        screen, "Which table? [1] ", lambda line: numbered.get(line or "1") or _named(line, tables)
    )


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


async def _demo_player(screen: Screen, terminal: Connection, name: str) -> Player:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    key = "-".join(re.findall("[a-z0-9]+", plain))
    if not 0 < len(key) <= 40:
        raise UsageError("--name needs 1 to 40 Latin letters or digits")
    [player] = (await Wallet(terminal).fund_demo_players([key], 0)).players
    balance = await Wallet(terminal.as_bearer(player.token)).balance()
    if balance.total_cents < _BROKE_CENTS:
        await Wallet(terminal).fund_demo_players([key], _PLAY_MONEY_CENTS)
        screen.say(f"The house tops you up to {format_money(_PLAY_MONEY_CENTS)} in play money.")
    return Player(player.token)


async def _ask(screen: Screen, prompt: str, read: Callable[[str], Choice]) -> Choice:
    while True:
        line = await screen.ask(prompt)
        if line.lower() in ("q", "quit", "exit", "leave"):
            raise EOFError
        try:
            return read(line)
        except (Refused, UsageError) as mistake:
            screen.say(str(mistake), "yellow")


def _named(table_id: str, tables: list[TableSummary]) -> TableSummary:
    for table in tables:
        if table.table_id == table_id.lower() and not table.quarantined:
            return table
    some = ", ".join([table.table_id for table in sorted(tables, key=_order)][:8])
    raise UsageError(f"No open table is called {table_id[:50]!r}. There are: {some or 'none'}")


def _suits(table: TableSummary, game: Game | None) -> bool:
    is_open = table.view.status == TABLE_STATUS_OPEN and not table.table_id.startswith(PREFIX)
    return bool(is_open or table.own_sitting) and game in (
        None,
        presenter_for(table.view.settings).game,
    )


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
