"""The `croupier audit` commands that ask a running floor's auditor, or read an export."""

import json
import sys
from typing import Annotated

import typer

from croupier.money import format_money, parse_money
from croupier.plurals import counted
from croupier_cli.connect.auditor import History, auditor_at
from croupier_cli.connect.players import id_of, ids_of, names_of
from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import Player
from croupier_cli.options import Json
from croupier_cli.parse_time import parse_moment
from croupier_ops.errors import UsageError

app = typer.Typer()

_MOST = 2**63 - 1
_MOMENT = "Such as '2027-03-14 21:30' in the floor's time, or 15m for that long ago."

TableId = Annotated[str, typer.Argument(metavar="TABLE")]
ByTable = Annotated[str, typer.Option(metavar="ID")]
ByPlayer = Annotated[
    str, typer.Option("--player", metavar="PLAYER", help="A name, a card number or an id.")
]
Since = Annotated[str, typer.Option("--from", metavar="MOMENT", help=_MOMENT)]
Moment = Annotated[str, typer.Option(metavar="MOMENT", help=_MOMENT)]


@app.command()
@with_target
async def status(target: Target, as_json: Json = False) -> None:
    """Show the auditor's lag, last checkpoint and findings. Exits with 1 if any is open."""
    from croupier_cli.render.audit import acknowledgement_text, finding_text
    from croupier_cli.render.text import show
    from croupier_ops.time_text import when

    async with auditor_at(target) as auditor:
        calendar = await auditor.calendar()
        now = await auditor.status()
    signed = now.last_checkpoint
    lines = [
        f"Checked          {counted(now.events_checked, 'event')}",
        f"Yet to check     {now.lag_events:,}, the oldest for {now.lag_ms / 1000:.1f} s",
        f"Last checkpoint  number {signed.number:,}, at {when(signed.time_ms, calendar)}",
        f"Findings         {now.finding_count:,} open, {now.acknowledged_count:,} acknowledged",
        *(finding_text(found, calendar) for found in now.findings),
        *(acknowledgement_text(each, calendar) for each in now.acknowledgements),
    ]
    show(now, "\n".join(lines), json=as_json)
    raise typer.Exit(1 if now.finding_count else 0)


@app.command()
@with_target
async def hands(
    target: History,
    table: ByTable = "",
    players: Annotated[
        list[str] | None,
        typer.Option(
            "--player",
            metavar="PLAYER",
            help="A name, a card number or an id. Repeat it for the hands that players shared.",
        ),
    ] = None,
    since: Since = "",
    until: Moment = "",
    min_size: Annotated[
        str, typer.Option(metavar="AMOUNT", help="The least money that was at stake.")
    ] = "0",
    limit: Annotated[int, typer.Option(min=1, max=1_000)] = 20,
    page: Annotated[str, typer.Option(metavar="TOKEN", help="Go on where a search stopped.")] = "",
    as_json: Json = False,
) -> None:
    """Find finished hands, the latest first."""
    from croupier.cards.card import pretty_cards
    from croupier_cli.render.text import columns, show
    from croupier_ops.time_text import when

    async with auditor_at(target) as auditor:
        calendar = await auditor.calendar()
        player, *others = await ids_of(target, players) or [""]
        found = await auditor.find_hands(
            table_id=table,
            player_id=player,
            with_player_ids=others,
            from_ms=parse_moment(since, calendar),
            until_ms=parse_moment(until, calendar),
            min_size_cents=parse_money(min_size),
            page_size=limit,
            page_token=page,
        )
    player_ids = [each for hand in found.hands for each in hand.player_ids]
    names = {} if as_json else await names_of(target, player_ids)

    def amount(tournament_id: str, chips: int, cents: int) -> str:
        return counted(chips, "chip") if tournament_id else format_money(cents)

    rows = (
        [
            when(hand.ended_ms, calendar),
            f"{hand.table_id} (physical cards)" if hand.card_source else hand.table_id,
            str(hand.hand),
            str(len(hand.player_ids)),
            "void" if hand.voided else amount(hand.tournament_id, hand.size_chips, hand.size_cents),
            pretty_cards(hand.board),
            *([amount(hand.tournament_id, hand.net_chips, hand.net_cents)] if player else []),
            ", ".join(names.get(each) or each for each in hand.player_ids),
        ]
        for hand in found.hands
    )
    headings = [
        "Ended",
        "Table",
        "Hand",
        "Players",
        "Amount",
        "Board",
        *([f"Net of {names.get(player) or player}" if others else "Net"] if player else []),
        "Who",
    ]
    more = f"\nFor more: --page {found.next_page_token}" if found.next_page_token else ""
    show(found, columns(headings, rows, "No hand matches.") + more, json=as_json)
    if found.behind:
        print("The auditor is behind, so the latest hands may be missing.", file=sys.stderr)


@app.command()
@with_target
async def hand(
    target: History,
    table: TableId,
    number: Annotated[int, typer.Argument(metavar="HAND", min=1, max=_MOST)],
    reveal: Annotated[
        str | None,
        typer.Option(metavar="REASON", help="Show mucked cards too. The look is journalled."),
    ] = None,
    receipt: Annotated[
        bool, typer.Option("--receipt", help="Print only its fair-deal receipt, as JSON.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show a finished hand step by step, with its arithmetic."""
    from croupier_cli.render.past_hand import print_hand
    from croupier_cli.render.text import show

    async with auditor_at(target) as auditor:
        calendar = await auditor.calendar()
        replayed = await auditor.hand(table, number, reveal=reveal is not None, reason=reveal or "")
    if receipt:
        if not replayed.receipt:
            raise UsageError("This hand has no receipt, because its deck's secret is not published")
        print(replayed.receipt)
    elif as_json:
        show(replayed, "", json=True)
    else:
        print_hand(replayed, calendar, await names_of(target, replayed.summary.player_ids))


@app.command()
@with_target
async def replay(
    target: History,
    table: ByTable = "",
    hand: Annotated[
        int, typer.Option(min=0, max=_MOST, show_default=False, help="Of that table.")
    ] = 0,
    player: ByPlayer = "",
    after_version: Annotated[int, typer.Option(min=0, max=_MOST, show_default=False)] = 0,
    since: Since = "",
    until: Moment = "",
    follow: Annotated[bool, typer.Option("--follow", help="Go on live.")] = False,
) -> None:
    """Print a table's, a hand's or a player's events as JSON Lines."""
    from croupier.plain_json import as_json

    async with auditor_at(target) as auditor:
        calendar = await auditor.calendar()
        async for event in auditor.replay(
            table_id=table,
            hand=hand,
            player_id=await id_of(target, player),
            after_version=after_version,
            from_ms=parse_moment(since, calendar),
            until_ms=parse_moment(until, calendar),
            follow=follow,
        ):
            print(json.dumps(as_json(event)), flush=follow)


@app.command("table")
@with_target
async def past_table(
    target: History,
    table: TableId,
    at: Moment = "",
    version: Annotated[int, typer.Option(min=0, max=_MOST, show_default=False)] = 0,
    as_json: Json = False,
) -> None:
    """Show a table as it was at a moment, or at a version."""
    from rich.console import Console

    from croupier_cli.render.table import table_picture
    from croupier_cli.render.text import columns, show
    from croupier_ops.time_text import when

    async with auditor_at(target) as auditor:
        calendar = await auditor.calendar()
        past = await auditor.past_table(table, at_ms=parse_moment(at, calendar), version=version)
    if not as_json:
        print(f"{table} at version {past.version}, {when(past.time_ms, calendar)}")
        Console().print(table_picture(past.view, {}))
    names = {} if as_json else await names_of(target, past.player_ids.values())
    seated = ((each.seat, past.player_ids[each.sitting]) for each in past.view.sittings)
    rows = ([str(seat or "-"), player, names.get(player, "")] for seat, player in seated)
    show(past, columns(["Seat", "Player", "Name"], rows), json=as_json)


@app.command()
@with_target
async def balance(target: History, player: Player, at: Moment = "", as_json: Json = False) -> None:
    """Show a player's money as it was at a moment."""
    from croupier_cli.render.text import columns, show

    async with auditor_at(target) as auditor:
        calendar = await auditor.calendar()
        past = await auditor.past_balance(await id_of(target, player), parse_moment(at, calendar))
    amounts = {
        "Available": past.available_cents,
        "At tables": past.at_tables_cents,
        "Held": past.held_cents,
    }
    amounts["Total"] = sum(amounts.values())
    rows = ([name, format_money(cents)] for name, cents in amounts.items())
    show(past, columns(["", "Balance"], rows), json=as_json)
