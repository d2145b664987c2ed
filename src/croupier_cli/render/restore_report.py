"""What `croupier restore` says when it is done."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from croupier.money import format_money
from croupier.plain_json import as_json
from croupier_cli.printable import printable
from croupier_ops.backup.carry_over import Carried
from croupier_ops.backup.restore import Restored, RestoreRequest
from croupier_ops.local.data_folder import DataFolder
from croupier_ops.local.mirror import has_lost_mirror


def figures(request: RestoreRequest, restored: Restored) -> dict[str, object]:
    return {
        "taken_ms": request.backup.about.taken_ms,
        "encrypted": request.backup.origin.encrypted,
        "fingerprint": restored.fingerprint,
        "positions": restored.positions,
        "lost_files": request.backup.lost_files,
        "losses": list(map(as_json, restored.record.losses)),
        "later_checkpoints": restored.later_checkpoints,
        "voided_at": [entry.stream for entry in restored.voids.entries],
        "damaged_tables": restored.voids.damaged_tables,
        "forged_entries": restored.forged_entries,
        "old_database_trouble": restored.old.trouble or None,
        "carried_over": asdict(restored.carried),
        "earlier_copies": list(map(str, restored.earlier_copies)),
        "kept": restored.kept and str(restored.kept),
    }


def lines(request: RestoreRequest, restored: Restored) -> Iterator[str]:
    yield f"Restored {request.folder} as it was at {restored.taken}."
    held = (f"{log} {position:,}" for log, position in restored.positions.items() if position)
    yield f"The last positions that it held then: {', '.join(held) or 'none'}."
    if lost := request.backup.lost_files:
        yield "THESE FILES ARE MISSING OR DAMAGED in the mirror. Put them back from a backup:"
        yield from (f"  {printable(name)}" for name in lost)
    yield from _origin(request, restored)
    yield from _losses(restored)
    if restored.kept:
        yield f"What was there is kept in {restored.kept}"
    yield ""
    yield from _old_database(restored)
    yield from carried_lines(restored.carried)


def next_steps(
    folder: Path, is_deployment: bool, option: str, mirror: Path | None
) -> Iterator[str]:
    """The commands to run after a restore. `option` is the `--data DIR` to add to each."""
    yield "\nNext:"
    if is_deployment:
        yield f"  let the services in, with `croupier prepare {folder}` or `deploy migrate`"
        yield f"  give the auditor {folder / 'checkpoints'}, and start the services"
        option = ""
    else:
        yield f"  croupier up{option}"
        if has_lost_mirror(DataFolder(folder)):
            place = shlex.quote(str(mirror or "DIR"))
            yield f"    with --mirror {place}, or with --no-mirror if this is only a drill"
    for command in ("audit verify", "reopen status", "reopen floor"):
        yield f"  croupier {command}{option}"
    yield "Hand numbers and positions will be used again, so restart terminals and NATS listeners."


def _origin(request: RestoreRequest, restored: Restored) -> Iterator[str]:
    origin = request.backup.origin
    if not origin.encrypted:
        yield "The backup was not encrypted. Whoever has had it has had the floor's keys."
    if not origin.floors:
        yield f"The floor's fingerprint, to compare with your records: {restored.fingerprint}"


def _losses(restored: Restored) -> Iterator[str]:
    yield f"Open hands voided, with all stakes returned: {len(restored.voids.entries):,}"
    if damaged := restored.voids.damaged_tables:
        yield f"Tables that cannot be replayed, and will be quarantined: {', '.join(damaged)}"
    if forged := restored.forged_entries:
        yield f"FORGED ENTRIES in the backup, which are now set aside: {forged:,}"
    if restored.record.losses:
        yield "Lost, as the signed record now says:"
    elif restored.later_checkpoints:
        yield "Nothing that a checkpoint had signed was lost."
    else:
        yield "No later checkpoint was found, so the signed record cannot say how much was lost."
    for loss in restored.record.losses:
        yield f"  {loss.log:<9} {loss.first_position:,} to {loss.last_position:,}"


def _old_database(restored: Restored) -> Iterator[str]:
    again = "restore again before you open the floor: elsewhere, with --old-data or --old-postgres."
    if trouble := restored.old.trouble:
        yield "THE OLD DATABASE COULD NOT BE READ, so nothing was carried over from it:"
        yield from (f"  {printable(line)}" for line in trouble.splitlines())
        yield f"If it can be repaired, {again}"
    elif not restored.old.dsn or restored.old.is_copy:
        yield f"If the old database survives, {again}"
    if restored.old.is_copy:
        yield "The mirror's end stood in for the old database. It may lack the last few seconds."
    if restored.earlier_copies:
        yield "Earlier restores kept these databases, which may hold what is missing:"
        yield from (f"  {copy}" for copy in restored.earlier_copies)
        yield "If one can be repaired, run this command again before you open the floor."


def carried_lines(carried: Carried) -> list[str]:
    lines = []
    if carried.survived or carried.counts:
        counts = ", ".join(f"{name} ({count:,})" for name, count in carried.counts.items())
        lines.append(f"Carried over from the old database: {counts or 'nothing was newer'}.")
    if not carried.survived:
        lines.append(
            "Not all that came after the backup could be read, by this restore or an earlier one."
            " Exclusions, limits, erasures, revocations, new secrets, rejected wins and cash since"
            " the backup must be entered again from your own records."
        )
    if carried.damaged_entries:
        lines.append(f"Damaged entries of the old ledger, left out: {carried.damaged_entries:,}.")
    if carried.lost_receipts:
        lines.append(
            f"Lost receipts: {carried.lost_receipts:,}, for"
            f" {format_money(carried.lost_deposits_cents)} taken and"
            f" {format_money(carried.lost_payouts_cents)} paid out."
            + (
                f" Adjustments among them: {count:,}."
                if (count := carried.lost_adjustments)
                else ""
            )
        )
    lines += (
        f"Two people rejected a win of {format_money(cents)} for {player_id} that the backup's"
        " books do not hold. If it comes up for approval, reject it again."
        for player_id, cents in carried.lost_rejections
    )
    lines += (
        f"Receipt {number} was reversed since the backup, and could not be reversed again."
        " Once the lost cash is entered, have two people run `croupier cage reverse`."
        for number in carried.lost_reversals
    )
    lines += (
        f"The tournament {name} had since paid {format_money(sum(cents.values()))} in prizes and"
        " bounties, which are lost. Resuming it plays for them again."
        for name, cents in carried.lost_prizes.items()
    )
    lines += (
        f"A prize of {format_money(prize.amount_cents)} for {prize.player_id} is lost with hand"
        f" {prize.hand} at {prize.table_id}. It was {prize.state}."
        f" Its money is back in {prize.jackpot_id}."
        for prize in carried.lost_jackpot_prizes
    )
    states = {prize.state for prize in carried.lost_jackpot_prizes}
    if "approved" in states:
        lines.append("Approved prizes are listed as adjustments, and are paid with the lost cash.")
    if "waiting" in states:
        lines.append("To honour a prize that was waiting, use `croupier cage adjust`.")
    lines.append(
        "The cage and the tables are shut. Once the floor is up, see `croupier reopen status`,"
        " and open them with `croupier reopen floor`."
    )
    return lines
