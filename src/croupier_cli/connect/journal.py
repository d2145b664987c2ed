"""Reaching a floor's journal to verify or export it, and printing what the audit says."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
from rich.console import Console
from rich.progress import Progress

from croupier.cards.card import pretty_cards
from croupier.client.plain_json import as_json
from croupier.gaming_days import Calendar
from croupier.money import format_money
from croupier.runtime.security.keys import Keys
from croupier.v1.audit_log_pb2 import Acknowledgement, Checkpoint, Finding
from croupier.v1.auditor_pb2 import GetHandResponse
from croupier_auditor.checks.findings import finding_id
from croupier_auditor.offline.journal_file import DamagedFile, ExportFile, NotAnExport
from croupier_auditor.offline.source import DatabaseSource, JournalSource
from croupier_auditor.offline.verify import Verdict, count_events, verify
from croupier_cli.errors import UsageError
from croupier_cli.render.printable import printable
from croupier_cli.render.wallet_text import columns, when
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.supervisor import database

_FINDINGS_PRINTED = 10
_REDRAW_S = 0.1


class Records(NamedTuple):
    """A floor's journal as it stands now, and its keys."""

    evidence: DatabaseSource
    keys: Keys


@contextmanager
def records_of(
    floor: DataFolder, keys: Path | None = None, checkpoints: Path | None = None
) -> Iterator[Records]:
    """An auditor may bring their own copy of the keys or of the checkpoints."""
    with (
        database(floor, "auditor") as dsn,
        records_at(dsn, keys or floor.keys.folder, checkpoints or floor.checkpoints) as records,
    ):
        yield records


@contextmanager
def records_at(dsn: str, keys: Path, checkpoints: Path) -> Iterator[Records]:
    try:
        yield Records(DatabaseSource.now(dsn, checkpoints), Keys(keys))
    except psycopg.Error as error:
        raise UsageError(f"Cannot read the journal: {error}") from None


def verify_floor(floor: DataFolder) -> Verdict:
    with records_of(floor) as records:
        return verify_records(records)


def verify_records(records: Records) -> Verdict:
    evidence, keys = records
    with progress_bar("Verifying", evidence) as progress:
        return verify(evidence, keys.checkpoint_public_keys(), with_auditors_key(keys), progress)


def verify_file(path: Path, keys: Keys | None) -> tuple[Verdict, list[bytes]]:
    """Also gives the public keys that it went by."""
    public_keys = keys.checkpoint_public_keys() if keys else None
    try:
        file = ExportFile.read(path, public_keys)
        with progress_bar("Verifying", file) as progress:
            verdict = verify(file, file.public_keys, with_auditors_key(keys), progress)
    except NotAnExport as error:
        raise UsageError(str(error)) from None
    except DamagedFile as damage:
        return Verdict([damage.finding]), []
    return verdict, list(file.public_keys.values())


@contextmanager
def progress_bar(doing: str, evidence: JournalSource) -> Iterator[Callable[[int], None]]:
    quiet = not sys.stderr.isatty()
    with Progress(
        console=Console(stderr=True),
        transient=True,
        disable=quiet,
        redirect_stdout=False,
        # Rich's own refreshing is a thread, which would keep the audit from forking its workers.
        auto_refresh=False,
    ) as bar:
        task, drawn_at = bar.add_task(doing, total=count_events(evidence)), 0.0

        def show(events: int) -> None:
            nonlocal drawn_at
            if time.monotonic() > drawn_at + _REDRAW_S:
                bar.update(task, completed=events, refresh=True)
                drawn_at = time.monotonic()

        yield show


def verdict_as_json(verdict: Verdict) -> dict[str, Any]:
    figures = {field.name: getattr(verdict, field.name) for field in fields(verdict)}
    lists = ("findings", "logged_findings", "acknowledgements", "restores", "released_freezes")
    messages = {name: list(map(as_json, figures[name])) for name in lists}
    messages["calendar"] = list(map(as_json, verdict.calendar.messages()))
    return {"clean": verdict.clean, **figures, **messages}


def print_verdict(verdict: Verdict) -> None:
    if verdict.events:
        print(*_checked(verdict), *_notes(verdict), sep="\n", end="\n\n")
    if verdict.findings:
        first, *others = verdict.findings
        print(f"THE AUDIT FAILED. The first fault:\n{finding_text(first, verdict.calendar)}")
        _print_some(f"\n{len(others):,} more, which may follow from it:", others, verdict.calendar)
    elif verdict.logged_findings:
        print("THE AUDIT FAILED. The journal passes every check now, but findings are open.")
    elif count := sum(len(each.findings) for each in verdict.acknowledgements):
        print(f"The audit is clean, apart from {count:,} acknowledged finding{'s' * (count > 1)}.")
    else:
        print("The audit is clean.")
    heading = "\nOpen in the audit log, until two people run `croupier audit acknowledge ID`:"
    _print_some(heading, verdict.logged_findings, verdict.calendar)


def _print_some(heading: str, findings: Sequence[Finding], calendar: Calendar) -> None:
    if findings:
        texts = (finding_text(found, calendar) for found in findings[:_FINDINGS_PRINTED])
        print(heading, *texts, sep="\n")
    if len(findings) > _FINDINGS_PRINTED:
        print("For the rest, add --json.")


def _heading(found: Finding, calendar: Calendar) -> str:
    place = f"{found.log} position {found.position}" if found.log else f"the {found.check}s"
    if found.check == "file":
        place = "the export"
    about = (
        found.table_id and f"table {found.table_id}",
        found.version and f"version {found.version}",
        found.hand and f"hand {found.hand}",
        # A changed time can be any number.
        0 < found.time_ms < 2**47 and when(found.time_ms, calendar),
    )
    return ", ".join(str(part) for part in (place, *about) if part) + f" [{found.check}]"


def finding_text(found: Finding, calendar: Calendar) -> str:
    lines = (
        _heading(found, calendar),
        f"  expected  {found.expected}",
        f"  actual    {found.actual}",
        f"  id        {finding_id(found)}",
    )
    return "\n".join(map(printable, lines))


def acknowledgement_text(done: Acknowledgement, calendar: Calendar) -> str:
    who = f"{done.staff_id} and {done.approver_id}"
    lines = (
        f"Acknowledged by {who} at {when(done.time_ms, calendar)}: {done.reason}",
        *(f"  {found.id}  {_heading(found, calendar)}" for found in done.findings),
    )
    return "\n".join(map(printable, lines))


def print_hand(hand: GetHandResponse, calendar: Calendar) -> None:
    summary = hand.summary
    print(f"{summary.table_id}, hand {summary.hand}, ended {when(summary.ended_ms, calendar)}\n")
    width = max(len(format_money(step.pot_cents)) for step in hand.steps)
    for step in hand.steps:
        print(f"  {format_money(step.pot_cents) if step.pot_cents else '':>{width}}  {step.text}")
    print("", *hand.arithmetic, "", sep="\n")
    rows = (
        [
            str(player.seat),
            player.player_id,
            format_money(player.starting_stack_cents),
            f"{'+' * (player.net_cents > 0)}{format_money(player.net_cents)}",
            pretty_cards(player.cards),
            player.description,
        ]
        for player in hand.players
    )
    print(columns(["Seat", "Player", "Stack", "Amount", "Cards", ""], rows))


def with_auditors_key(keys: Keys | None) -> Path | None:
    return keys.folder if keys and any(keys.folder.glob("auditor-seal.*.key")) else None


def _checked(verdict: Verdict) -> Iterator[str]:
    signed = (
        f", the last at {when(verdict.signed_until_ms, verdict.calendar)}"
        if verdict.checkpoints
        else ""
    )
    counts = f"{verdict.events:,} events, {verdict.hands:,} hands"
    yield f"{counts}, {verdict.checkpoints:,} checkpoints{signed}\n"
    books = {
        "Owed to players": verdict.owed_to_players_cents,
        "The house's": verdict.house_cents,
        "The cage (paid out, less taken in)": verdict.cage_cents,
    }
    rows = (
        [name, format_money(cents)]
        for name, cents in (books | {"Sum": sum(books.values())}).items()
    )
    yield columns(["The books, rebuilt", "Balance"], rows)


def _notes(verdict: Verdict) -> list[str]:
    counts = {
        "Hands whose shuffle and mucked cards could not be checked": verdict.blind_hands,
        "Events that the wallet has yet to settle": verdict.unsettled,
        "Events that no checkpoint has signed yet": verdict.clean * verdict.unsigned_events,
    }
    notes = [f"{name}: {count:,}" for name, count in counts.items() if count]
    notes += (_restore_text(each, verdict.calendar) for each in verdict.restores)
    notes += map(_release_text, verdict.released_freezes)
    notes += (acknowledgement_text(each, verdict.calendar) for each in verdict.acknowledgements)
    return ["", *notes] if notes else []


def _release_text(found: Finding) -> str:
    return printable(f"Table {found.table_id}, at hand {found.hand}: {found.actual}")


def _restore_text(checkpoint: Checkpoint, calendar: Calendar) -> str:
    losses = [f"{x.log} {x.first_position} to {x.last_position}" for x in checkpoint.restore.losses]
    moment = when(checkpoint.time_ms, calendar)
    restored = f"Restored from a backup at {moment} ({checkpoint.restore.reason})"
    return printable(f"{restored}. Lost: {', '.join(losses) or 'nothing that was signed'}")
