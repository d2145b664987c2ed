"""`croupier reopen`: after a restore, enter the lost cash again and open the floor."""

from typing import TYPE_CHECKING, Annotated

import typer

from croupier_cli.connect.target import Target, with_target
from croupier_cli.connect.wallet import (
    Approver,
    ApproverToken,
    Player,
    RequestId,
    approval_if_given,
    player_id,
    repeatable,
    wallet_at,
)
from croupier_cli.options import Json
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.gaming_days import Calendar
    from croupier.v1.reopening_pb2 import EnterLostCashResponse, GetRestoreResponse

app = typer.Typer(
    name="reopen",
    help="After a restore: enter the lost cash again, and open the floor.",
    no_args_is_help=True,
)

_MOST_RECEIPT = 2**53 - 1


@app.command()
@with_target
async def status(target: Target, as_json: Json = False) -> None:
    """Show whether the floor is shut, and what is known of the lost cash."""
    from croupier.client.reopening import Reopening
    from croupier.client.wallet import Wallet
    from croupier_cli.render.text import show

    async with wallet_at(target, "supervisor") as connection:
        restore, calendar = (
            await Reopening(connection).status(),
            await Wallet(connection).calendar(),
        )
    show(restore, _status_text(restore, calendar), json=as_json)


@app.command()
@with_target
async def enter(
    target: Target,
    receipts: Annotated[
        list[int] | None,
        typer.Argument(min=1, max=_MOST_RECEIPT, help="The numbers of listed receipts."),
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Or all that are still to enter.")] = False,
    as_json: Json = False,
) -> None:
    """Enter listed cash and adjustments again. None is entered twice, so it is safe to repeat."""
    from croupier.client.reopening import Reopening
    from croupier.refusals import Refused
    from croupier_cli.render.text import show

    if bool(receipts) == every:
        raise UsageError("Give either the numbers of receipts or --all")
    answers, refusals = [], []
    async with wallet_at(target, "supervisor") as connection:
        reopening = Reopening(connection)
        for number in receipts or _waiting(await reopening.status()):
            try:
                answers.append(await reopening.enter_listed(number))
            except Refused as refused:
                # Goes on after a refusal, so that one receipt does not hold up the others.
                refusals.append(f"Receipt {number}: {refused} [{refused.reason}]")
    if answers or not refusals:
        text = "\n".join(map(_entered_text, answers)) or "No listed cash is left to enter."
        show(answers, text, json=as_json)
    if refusals:
        raise UsageError("\n".join(refusals))


@app.command()
@with_target
async def paper(
    target: Target,
    receipt: Annotated[int, typer.Argument(min=1, max=_MOST_RECEIPT, help="The receipt's number.")],
    player: Player,
    deposit: Annotated[str, typer.Option(metavar="AMOUNT", help="It is for this deposit.")] = "",
    payout: Annotated[str, typer.Option(metavar="AMOUNT", help="Or for this payout.")] = "",
    at: Annotated[str, typer.Option(metavar="MOMENT", help="Its time, if not now.")] = "",
    cashier: Annotated[
        str, typer.Option(metavar="USERNAME", help="Who made it. It goes to their drawer.")
    ] = "",
    no_drawer: Annotated[
        bool,
        typer.Option("--no-drawer", help="Or it was in no drawer, as the folder owner's cash is."),
    ] = False,
    approver: Approver = "",
    approver_token: ApproverToken = "",
    request_id: RequestId = "",
    as_json: Json = False,
) -> None:
    """Enter cash that is known only from a paper receipt. With --at, any order will do.

    It needs --approver if the house must cover it, or if the old database was read and lacks it.
    """
    from croupier.client.reopening import Reopening
    from croupier.client.wallet import Wallet
    from croupier.money import parse_money
    from croupier_cli.parse_time import parse_moment
    from croupier_cli.render.text import show

    if bool(deposit) == bool(payout):
        raise UsageError("Give either --deposit AMOUNT or --payout AMOUNT")
    if bool(cashier) == no_drawer:
        raise UsageError(
            "Give either --cashier USERNAME, whose drawer has the cash, or --no-drawer if it was in"
            " none"
        )
    cents = parse_money(deposit) if deposit else -parse_money(payout)
    async with wallet_at(target, "supervisor") as connection:
        whose = await player_id(connection, player)
        time_ms = parse_moment(at, await Wallet(connection).calendar())
        async with approval_if_given(target, approver, approver_token) as token:
            with repeatable(request_id) as request_id:
                answer = await Reopening(connection).enter_paper(
                    receipt,
                    whose,
                    cents,
                    time_ms,
                    cashier=cashier,
                    approver_token=token,
                    request_id=request_id,
                )
    show(answer, _entered_text(answer), json=as_json)


@app.command()
@with_target
async def floor(
    target: Target,
    abandon_lost_cash: Annotated[
        bool, typer.Option("--abandon-lost-cash", help="Leave listed cash unentered for good.")
    ] = False,
    records_entered: Annotated[
        bool,
        typer.Option(
            "--records-entered",
            help="Confirm that all that the restore could not read is entered from your records.",
        ),
    ] = False,
    request_id: RequestId = "",
) -> None:
    """Open the cage and the tables. No lost cash can be entered afterwards."""
    from croupier.client.reopening import Reopening

    async with wallet_at(target, "supervisor") as connection:
        reopening = Reopening(connection)
        restore = await reopening.status()
        if not abandon_lost_cash and (waiting := _waiting(restore)):
            raise UsageError(
                f"Listed receipts that are still to be entered: {len(waiting):,}. Run"
                " `croupier reopen enter --all`, or give --abandon-lost-cash"
            )
        if restore.shut and not (restore.survived or records_entered):
            raise UsageError(
                "The restore could not list all that was lost. From your own records, enter every"
                " later deposit and payout with `croupier reopen paper`, which is refused once the"
                " floor is open. Repeat every later exclusion, ban, limit and revocation too. Then"
                " give --records-entered"
            )
        with repeatable(request_id) as request_id:
            await reopening.reopen(
                abandon_lost_cash=abandon_lost_cash,
                records_entered=records_entered,
                request_id=request_id,
            )
    print("The floor is open again. Any table that was closed in the backup stays closed.")
    print("Any started or scheduled tournament is paused until `croupier pit resume --floor`.")


def _waiting(restore: "GetRestoreResponse") -> list[int]:
    return [item.cash.receipt_number for item in restore.items if not item.entered]


def _status_text(restore: "GetRestoreResponse", calendar: "Calendar") -> str:
    from croupier_cli.render.text import columns
    from croupier_ops.time_text import when

    if not restore.shut:
        return "The floor is open."
    rows = (
        [
            str(item.cash.receipt_number),
            when(item.cash.time_ms, calendar),
            item.cash.player_id,
            *_kind_and_amount(item.cash.amount_cents, item.cash.adjustment),
            " and ".join(filter(None, (item.cash.cashier_id, item.cash.approver_id))),
            "reversed" if item.cash.reversed else "yes" if item.entered else "no",
        ]
        for item in restore.items
    )
    headings = ["Receipt", "Time", "Player", "What", "Amount", "By", "Entered"]
    restored = when(restore.restored_ms, calendar)
    lines = [
        f"The floor was restored at {restored}. The cage and the tables are shut.",
        f"The backup ends at {when(restore.backup_end_ms, calendar)}, and holds the receipts up to"
        f" number {restore.backup_last_receipt}.",
    ]
    if not restore.survived:
        lines.append("Not all that came after the backup could be read: check the paper receipts.")
    lines.append(columns(headings, rows, "No lost cash is listed."))
    if _waiting(restore):
        lines.append("To enter the listed cash again: croupier reopen enter --all")
    lines.append("To enter a receipt that is not listed: croupier reopen paper")
    lines.append("To open the cage and the tables: croupier reopen floor")
    return "\n".join(lines)


def _kind_and_amount(cents: int, is_adjustment: bool) -> tuple[str, str]:
    from croupier.money import format_money

    if is_adjustment:
        return "Adjustment", format_money(cents)
    return "Deposit" if cents > 0 else "Payout", format_money(abs(cents))


def _entered_text(answer: "EnterLostCashResponse") -> str:
    from croupier.money import format_money

    cash = answer.receipt
    is_adjustment = cash.kind == "balance_adjusted"
    kind, amount = _kind_and_amount(cash.amount_cents, is_adjustment)
    what = f"{'an' if is_adjustment else 'a'} {kind.lower()}"
    text = (
        f"Receipt {cash.lost_receipt} is entered again as {cash.number}: {what} of"
        f" {amount}, which leaves {cash.player_id} with"
        f" {format_money(cash.after_cents - answer.repaid_cents)}."
    )
    if answer.shortfall_cents:
        text += f" house:errors covered {format_money(answer.shortfall_cents)}."
    if answer.repaid_cents:
        text += f" {format_money(answer.repaid_cents)} went back to house:errors."
    return text + (" FLAGGED." if cash.flagged else "")
