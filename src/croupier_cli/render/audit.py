"""Verdicts, findings and replayed hands, as text and JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from typing import Any

from croupier.gaming_days import Calendar
from croupier.money import format_money
from croupier.plain_json import as_json
from croupier.plurals import counted
from croupier.v1.audit_log_pb2 import Acknowledgement, Checkpoint, Finding
from croupier_auditor.checks.findings import Check, finding_id
from croupier_auditor.offline.verify import Verdict
from croupier_cli.printable import printable
from croupier_cli.render.text import columns
from croupier_ops.time_text import when

_FINDINGS_PRINTED, _FILES_PRINTED = 10, 5


def verdict_as_json(verdict: Verdict) -> dict[str, Any]:
    figures = {field.name: getattr(verdict, field.name) for field in fields(verdict)}
    lists = ("findings", "logged_findings", "acknowledgements", "restores", "released_freezes")
    messages = {name: list(map(as_json, figures[name])) for name in lists}
    messages["calendar"] = list(map(as_json, verdict.calendar.messages()))
    files = {name: list(map(asdict, figures[name])) for name in ("relied_on", "reread")}
    return {"clean": verdict.clean, **figures, **messages, **files}


def print_verdict(verdict: Verdict) -> None:
    if verdict.events:
        print(*_checked(verdict), *_notes(verdict), sep="\n", end="\n\n")
    if verdict.findings:
        first, *others = verdict.findings
        print(f"THE AUDIT FAILED. The first fault:\n{finding_text(first, verdict.calendar)}")
        _print_some(f"\n{len(others):,} more, which may follow from it:", others, verdict.calendar)
        if any(found.check == Check.VOUCHER for found in verdict.findings):
            print("\nTwo people take forged entries out with `croupier audit set-aside`.")
    elif verdict.logged_findings:
        print("THE AUDIT FAILED. The journal passes every check now, but findings are open.")
    elif count := sum(len(each.findings) for each in verdict.acknowledgements):
        print(f"The audit is clean, apart from {counted(count, 'acknowledged finding')}.")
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
    place = {"file": "the export", "archive": "the archive"}.get(found.check, place)
    about = (
        found.table_id and f"table {found.table_id}",
        found.version and f"version {found.version}",
        found.hand and f"hand {found.hand}",
        # Leaves out an impossible time, since a tampered entry can hold any number.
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


def _checked(verdict: Verdict) -> Iterator[str]:
    signed = (
        f", the last at {when(verdict.signed_until_ms, verdict.calendar)}"
        if verdict.checkpoints
        else ""
    )
    counts = f"{counted(verdict.events, 'event')}, {counted(verdict.hands, 'hand')}"
    yield f"{counts}, {counted(verdict.checkpoints, 'checkpoint')}{signed}\n"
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
    if not verdict.vouched:
        notes.append("This journal is of release 0.1.0, so an entry added to it would not show.")
    notes += _archive_notes(verdict)
    notes += (_restore_text(each, verdict.calendar) for each in verdict.restores)
    notes += map(_release_text, verdict.released_freezes)
    notes += (acknowledgement_text(each, verdict.calendar) for each in verdict.acknowledgements)
    return ["", *notes] if notes else []


def _archive_notes(verdict: Verdict) -> Iterator[str]:
    if not (files := verdict.relied_on or verdict.reread):
        return
    count = counted(len(files), "signed archive file")
    events, hands = sum(each.events for each in files), sum(each.hands for each in files)
    until = when(files[-1].until_ms, verdict.calendar)
    held = f"{counted(events, 'event')} and {counted(hands, 'hand')}, up to {until}"
    if verdict.reread:
        yield f"Read again from {count}: {held}"
        return
    yield f"Relied on {count} for {held}. To check those again too, add --full."
    names = [each.file for each in files]
    if len(names) > _FILES_PRINTED:
        names[1:-1] = [f"and {len(names) - 2:,} between these two, which --json lists"]
    yield from (f"  {name}" for name in names)


def _release_text(found: Finding) -> str:
    return printable(f"Table {found.table_id}, at hand {found.hand}: {found.actual}")


def _restore_text(checkpoint: Checkpoint, calendar: Calendar) -> str:
    losses = [f"{x.log} {x.first_position} to {x.last_position}" for x in checkpoint.restore.losses]
    moment = when(checkpoint.time_ms, calendar)
    restored = f"Restored from a backup at {moment} ({checkpoint.restore.reason})"
    lost = ", ".join(losses) or "unknown, since no checkpoint signs more than the backup has"
    return printable(f"{restored}. Lost: {lost}")
