"""What players are told of a jackpot's wins."""

from croupier.durations import MINUTE_MS
from croupier.narration.jackpots import hit_with, won_cents
from croupier.runtime.wall_clock import now_ms
from croupier.v1.jackpot_pb2 import JackpotMeter, JackpotWin
from croupier_console.i18n import Translator

# How long a win is announced for. Going by its time, a page that is reloaded still shows it.
_NEWS_MS = MINUTE_MS


def fresh_wins(jackpot: JackpotMeter) -> list[JackpotWin]:
    return [win for win in jackpot.wins if abs(now_ms() - win.time_ms) < _NEWS_MS]


def win_text(t: Translator, win: JackpotWin) -> str:
    """Such as "10,000.00 for a royal flush"."""
    return t(f"jackpot.for_{hit_with(win)}", amount=t.money(won_cents(win)))


def announcement(t: Translator, win: JackpotWin, table_id: str) -> str:
    key = "jackpot.won_here" if win.table_id == table_id else "jackpot.won_elsewhere"
    return t(key, win=win_text(t, win))
