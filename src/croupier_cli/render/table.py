"""A table drawn as text, for a player or a supervisor."""

from collections.abc import Mapping
from types import MappingProxyType

from rich import box
from rich.console import Group
from rich.panel import Panel
from rich.table import Table as Grid
from rich.text import Text

from croupier.client.deal_view import cards_before
from croupier.games.table.view import status_text
from croupier.money import format_money
from croupier.stakes import posted_stakes
from croupier.tournaments.chips import amounts_at
from croupier.v1.dealer_pb2 import GetRulesResponse, TableSummary
from croupier.v1.table_pb2 import (
    TABLE_STATUS_OPEN,
    SittingView,
    TableSettings,
    TableView,
)
from croupier.v1.waiting_list_pb2 import WaitingList
from croupier_cli.games.amounts import span
from croupier_cli.games.presenter import PlayerRow, Presenter
from croupier_cli.games.registry import presenter_for
from croupier_cli.printable import printable
from croupier_cli.render.styled import cards_text, listing

_WIDTH = 78
_NICKNAME_WIDTH = 12


def stakes_text(settings: TableSettings) -> str:
    stakes = posted_stakes(settings)
    low, high = stakes.low_cents, stakes.high_cents
    amounts = span(low, high) if stakes.is_range else f"{format_money(low)}/{format_money(high)}"
    return f"{stakes.title} {amounts}" + ", physical cards" * bool(settings.cards)


def seats_text(view: TableView) -> str:
    seated = sum(1 for sitting in view.sittings if sitting.seat)
    waiting = len(view.sittings) - seated
    return f"{seated}/{view.settings.seats}" + (f" +{waiting}" if waiting else "")


def table_picture(
    view: TableView,
    seconds_left: dict[int, int],
    nicknames: Mapping[int, str] = MappingProxyType({}),
    own_sitting: int = 0,
    own_cards: bytes = b"",
) -> Panel:
    """Draws a table. `seconds_left` has the clock of each sitting that it is waiting for."""
    presenter, is_playing = presenter_for(view.settings), bool(view.WhichOneof("game"))
    grid = Grid(box=None, pad_edge=False, header_style="dim")
    for heading in ("", "Chips", presenter.bets_heading):
        grid.add_column(heading, justify="right" if heading else "left", no_wrap=True)
    grid.add_column("Cards", no_wrap=True)
    grid.add_column("")
    for sitting in view.sittings:
        is_own = sitting.sitting == own_sitting
        row = presenter.player_row(view, sitting) if is_playing else PlayerRow()
        cards = (own_cards if is_own else b"") or row.shown_cards
        face_down, notes = 0 if cards else row.face_down, list(row.notes)
        if view.settings.cards and row.face_down:
            cards, face_down = cards_before(view.deal, sitting.sitting, cards)
        place = f"Seat {sitting.seat}" if sitting.seat else "Waiting"
        nickname = "(you)" if is_own else printable(nicknames.get(sitting.sitting, ""))
        if sitting.sitting in seconds_left:
            notes.append(f"to act, {seconds_left[sitting.sitting]} s")
        grid.add_row(
            Text(f"{place} {nickname[:_NICKNAME_WIDTH]}".rstrip()),
            amounts_at(view.settings).format(sitting.stack_cents),
            row.bets,
            _faces(cards, face_down) if row.in_hand else Text(),
            ", ".join(notes + _seat_notes(sitting, view.settings)),
            style="cyan" if is_own else "dim" if row.dimmed else "",
        )
    is_usual = view.status == TABLE_STATUS_OPEN and not view.frozen
    title = view.settings.name + ("" if is_usual else f" ({status_text(view)})")
    middle = _hand_line(view, presenter) if is_playing else Text("Between hands", "dim")
    body = Group(middle, grid) if view.sittings else Text("Nobody is at the table.")
    return Panel(body, box.ROUNDED, title=Text(printable(title)), title_align="left", width=_WIDTH)


def _hand_line(view: TableView, presenter: Presenter) -> Text:
    line = Text(f"Hand {view.hand}")
    if summary := presenter.hand_summary(view):
        line += f"    {summary}"
    if view.board:
        line += Text("    Board ") + cards_text(view.board)
    return line


def _faces(cards: bytes, face_down: int) -> Text:
    backs = [Text("░░", "dim")] * face_down
    return Text(" ").join([cards_text(cards), *backs] if cards else backs)


def _seat_notes(sitting: SittingView, settings: TableSettings) -> list[str]:
    notes = ["sitting out"] * sitting.sitting_out + ["called"] * sitting.called
    if sitting.leaving:
        notes.append(f"moving to {sitting.moving_to}" if sitting.moving_to else "leaving")
    if sitting.waiting_cents:
        notes.append(f"{amounts_at(settings).format(sitting.waiting_cents)} more next hand")
    return notes


def sitters_listing(view: TableView, player_ids: dict[int, str], names: dict[str, str]) -> Grid:
    """For staff. `player_ids` is by sitting, and `names` by player."""
    rows = [
        [str(each.seat or "Waiting"), names.get(player_id, ""), player_id]
        for each in view.sittings
        if (player_id := player_ids.get(each.sitting))
    ]
    return listing(["Seat", "Name", "Player"], rows)


def waiting_list_text(line: WaitingList, names: dict[str, str]) -> Group:
    advice = ": enough for a new table" if line.fills_a_table else ""
    rows = [
        [str(each.ticket), each.nickname, names.get(each.player_id, each.player_id), each.table_id]
        for each in line.waiters
    ]
    return Group(
        Text(f"{stakes_text(line.settings)}, {len(rows)} waiting{advice}", "bold"),
        listing(["Ticket", "Nickname", "Name", "Moving to"], rows),
    )


def rules_text(rules: GetRulesResponse) -> Text:
    text = Text()
    text.append(rules.title, "bold")
    for section in rules.sections:
        text.append(f"\n\n{section.heading}", "bold")
        text.append("".join(f"\n{line}" for line in section.lines))
    return text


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
