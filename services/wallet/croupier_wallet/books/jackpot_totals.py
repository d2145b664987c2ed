"""What each stay at a table gave to jackpots, for its player's statement.

A sitting's totals are in its table's account until it ends. They then become a record of their own,
under the number of the sitting's last line in the statement.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict

from croupier.money import MAX_CENTS
from croupier.v1.jackpot_pb2 import JackpotClaim, JackpotPlay
from croupier.v1.wallet_pb2 import Movement
from croupier_wallet.books.records import JACKPOT_PLAY, JackpotTotals
from croupier_wallet.books.state import Books

# The kinds of line that a sitting puts in a statement.
SITTING_KINDS = ("buy_in_granted", "cashed_out")


def add_claim(books: Books, table_id: str, claim: JackpotClaim) -> None:
    """A frozen table's claim is unchecked, so strangers are left out and amounts are clamped."""
    table = books.change_table(table_id)
    for part in claim.parts:
        if part.sitting in table.players:
            totals, play = table.jackpot_totals.setdefault(part.sitting, JackpotTotals()), part.play
            totals.staked_cents += _clamped(play.staked_cents)
            totals.paid_cents += _clamped(play.paid_cents)
            totals.drop_cents += _clamped(play.drop_cents)


def end_sitting(books: Books, table_id: str, sitting: int, player_id: str) -> None:
    table = books.change_table(table_id)
    line = table.last_lines.pop(sitting)
    if totals := table.jackpot_totals.pop(sitting, None):
        books.keep(_key(player_id, line), totals)


def keys_for(player_id: str, lines: Iterable[int]) -> list[str]:
    return [_key(player_id, line) for line in lines]


def fill_lines(books: Books, player_id: str, lines: Mapping[int, Movement]) -> None:
    """`lines` are by their number in the statement, and `keys_for` them must have been read."""
    seated = {
        table.last_lines[sitting]: table.jackpot_totals.get(sitting)
        for table_id, sittings in books.player(player_id).sittings.items()
        if (table := books.table(table_id))
        for sitting in sittings
    }
    for line, movement in lines.items():
        if totals := seated.get(line) or books.jackpot_totals(_key(player_id, line)):
            movement.jackpot_play.CopyFrom(JackpotPlay(**asdict(totals)))


def _key(player_id: str, line: int) -> str:
    return f"{JACKPOT_PLAY}{player_id}:{line}"


def _clamped(cents: int) -> int:
    return max(0, min(cents, MAX_CENTS))
