"""A table drawn as text, for a player or a supervisor."""

from rich import box
from rich.console import Group
from rich.panel import Panel
from rich.table import Table as Grid
from rich.text import Text

from croupier.cards.card import pretty_cards
from croupier.games.table.view import status_text
from croupier.money import format_money
from croupier.v1.dealer_pb2 import GetRulesResponse, TableSummary
from croupier.v1.holdem_pb2 import BettingLimit
from croupier.v1.table_pb2 import (
    TABLE_STATUS_OPEN,
    SittingView,
    TableSettings,
    TableView,
)
from croupier_cli.render.printable import printable

_WIDTH = 78
_RED_SUITS = (1, 2)


def cards_text(cards: bytes) -> Text:
    return Text(" ").join(
        Text(pretty_cards(bytes([card])), "bold red" if card & 3 in _RED_SUITS else "bold")
        for card in cards
    )


def stakes_text(settings: TableSettings) -> str:
    if settings.HasField("grand_prix"):
        rules = settings.grand_prix
        return f"Grand Prix {span(rules.min_bet_cents, rules.max_bet_cents)}"
    holdem = settings.holdem
    limit = BettingLimit.Name(holdem.limit).removeprefix("BETTING_LIMIT_").replace("_", "-")
    blinds = f"{format_money(holdem.small_blind_cents)}/{format_money(holdem.big_blind_cents)}"
    return f"{limit.capitalize()} {blinds}"


def seats_text(view: TableView) -> str:
    seated = sum(1 for sitting in view.sittings if sitting.seat)
    waiting = len(view.sittings) - seated
    return f"{seated}/{view.settings.seats}" + (f" +{waiting}" if waiting else "")


def span(least_cents: int, most_cents: int) -> str:
    least, most = format_money(least_cents), format_money(most_cents)
    return least if least == most else f"{least} to {most}"


def table_picture(
    view: TableView, seconds_left: dict[int, int], own_sitting: int = 0, own_cards: bytes = b""
) -> Panel:
    """`seconds_left` has the sittings that the table is waiting for."""
    grid = Grid(box=None, pad_edge=False, header_style="dim")
    for heading in ("", "Chips", "Bets" if view.settings.HasField("grand_prix") else "Bet"):
        grid.add_column(heading, justify="right" if heading else "left", no_wrap=True)
    grid.add_column("Cards", no_wrap=True)
    grid.add_column("")
    for sitting in view.sittings:
        is_own = sitting.sitting == own_sitting
        bets, cards, notes = _in_hand(view, sitting, own_cards if is_own else b"")
        place = f"Seat {sitting.seat}" if sitting.seat else "Waiting"
        if sitting.sitting in seconds_left:
            notes.append(f"to act, {seconds_left[sitting.sitting]} s")
        grid.add_row(
            f"{place} (you)" if is_own else place,
            format_money(sitting.stack_cents),
            bets,
            cards,
            ", ".join(notes + _seat_notes(sitting)),
            style="cyan" if is_own else "dim" if "folded" in notes else "",
        )
    is_usual = view.status == TABLE_STATUS_OPEN and not view.frozen
    title = view.settings.name + ("" if is_usual else f" ({status_text(view)})")
    body = Group(_middle(view), grid) if view.sittings else Text("Nobody is at the table.")
    return Panel(body, box.ROUNDED, title=Text(printable(title)), title_align="left", width=_WIDTH)


def _middle(view: TableView) -> Text:
    if not view.WhichOneof("game"):
        return Text("Between hands", "dim")
    middle = Text(f"Hand {view.hand}")
    if view.HasField("holdem"):
        middle += f"    Pot {format_money(view.holdem.pot_cents)}"
    if view.board:
        middle += Text("    Board ") + cards_text(view.board)
    return middle


def _in_hand(view: TableView, sitting: SittingView, own: bytes) -> tuple[str, Text, list[str]]:
    """A player's bets, cards and standing."""
    has_button = view.HasField("holdem") and view.holdem.button_seat == sitting.seat
    notes = ["button"] * has_button
    for player in view.holdem.players:
        if player.sitting == sitting.sitting:
            notes += ["folded"] * player.folded + ["all-in"] * player.all_in
            cards = _faces(own or player.shown_cards, 0 if player.folded else 2)
            return format_money(player.bet_cents) if player.bet_cents else "", cards, notes
    for punter in view.grand_prix.players:
        if punter.sitting == sitting.sitting:
            bets = " ".join(format_money(cents) if cents else "-" for cents in punter.bets_cents)
            if bonus_cents := punter.five_card_bonus_cents + punter.three_card_bonus_cents:
                notes.append(f"bonus {format_money(bonus_cents)}")
            return bets, _faces(own, 3 * view.grand_prix.bets_closed), notes
    return "", Text(), notes


def _faces(cards: bytes, face_down: int) -> Text:
    return cards_text(cards) if cards else Text(" ".join(["░░"] * face_down), "dim")


def _seat_notes(sitting: SittingView) -> list[str]:
    notes = ["sitting out"] * sitting.sitting_out + ["leaving"] * sitting.leaving
    if sitting.waiting_cents:
        notes.append(f"{format_money(sitting.waiting_cents)} more next hand")
    return notes


def rules_text(rules: GetRulesResponse) -> Text:
    text = Text()
    text.append(rules.title, "bold")
    for section in rules.sections:
        text.append(f"\n\n{section.heading}", "bold")
        text.append("".join(f"\n{line}" for line in section.lines))
    return text


def listing(headings: list[str], rows: list[list[str]]) -> Grid:
    grid = Grid(box=None, pad_edge=False, header_style="dim")
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    return grid


def tables_listing(tables: list[TableSummary]) -> Grid:
    rows = [
        [table.table_id, "", "", "", "quarantined"]
        if table.quarantined
        else [
            table.table_id,
            stakes_text(table.view.settings),
            seats_text(table.view),
            f"{table.view.hand:,}",
            status_text(table.view),
        ]
        for table in tables
    ]
    return listing(["Table", "Game", "Seats", "Hands", "Status"], rows)
