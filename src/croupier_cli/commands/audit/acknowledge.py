"""`croupier audit acknowledge`: two people close findings that have been looked into."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.connect.auditor import auditor_at
from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import (
    Approver,
    ApproverToken,
    Reason,
    RequestId,
    approval,
    repeatable,
)
from croupier_cli.options import Json
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.v1.audit_log_pb2 import Finding

app = typer.Typer()

_MAX_VERDICT_BYTES = 64 << 20


@app.command()
@with_target
async def acknowledge(
    target: Target,
    ids: Annotated[
        list[str], typer.Argument(metavar="ID...", help="As `status` and `verify` print them.")
    ],
    reason: Reason,
    verdict: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="From `verify --json`, for findings that only it made."),
    ] = None,
    approver: Approver = "",
    approver_token: ApproverToken = "",
    request_id: RequestId = "",
    as_json: Json = False,
) -> None:
    """Close findings that have been looked into, with a second person's approval."""
    from croupier.refusals import Refused
    from croupier_cli.render.audit import acknowledgement_text
    from croupier_cli.render.text import show

    ids = list(map(_checked_id, ids))
    whole = _findings_in(verdict) if verdict else {}
    async with auditor_at(target) as auditor, approval(target, approver, approver_token) as token:
        calendar, named = await auditor.calendar(), [whole.get(id_, id_) for id_ in ids]
        try:
            with repeatable(request_id) as request_id:
                done = await auditor.acknowledge(named, reason, token, request_id=request_id)
        except Refused as refused:
            if refused.reason != "NO_SUCH_FINDING":
                raise
            raise UsageError(
                f"{refused}\nIf only `verify` made it, save `croupier audit verify --json` to a"
                " file, and give that as --verdict FILE"
            ) from None
        show(done, acknowledgement_text(done, calendar), json=as_json)


def _checked_id(typed: str) -> str:
    if not re.fullmatch("[0-9a-f]{32}", id_ := typed.strip().lower()):
        raise UsageError(f"{typed[:50]!r} is not a finding's id, which is 32 hex digits")
    return id_


def _findings_in(verdict: Path) -> dict[str, "Finding"]:
    import json

    from google.protobuf.json_format import ParseDict, ParseError

    from croupier.v1.audit_log_pb2 import Finding
    from croupier_auditor.checks.findings import finding_id

    with verdict.open("rb") as file:
        text = file.read(_MAX_VERDICT_BYTES)
    try:
        findings = [ParseDict(fields, Finding()) for fields in json.loads(text)["findings"]]
    except (ValueError, KeyError, TypeError, RecursionError, ParseError):
        raise UsageError(f"{verdict} is not the output of `croupier audit verify --json`") from None
    return {finding_id(found): found for found in findings}
