"""Draws a table's live narration in the terminal."""

from collections.abc import Iterator

from rich.text import Text

from croupier.narration.live import LiveNarration, Tone
from croupier.v1.dealer_pb2 import TableUpdate
from croupier.v1.jackpot_pb2 import JackpotMeter
from croupier.v1.table_pb2 import TableView
from croupier_cli.render.styled import cards_text

_HINTS = {
    "settings_changed": "Type `rules` to read them.",
    "sat_out": "Type `back` to play again.",
}
_STYLES = {
    Tone.PLAIN: "",
    Tone.HEADING: "bold",
    Tone.MINOR: "dim",
    Tone.WARNING: "yellow",
    Tone.OWN_WIN: "bold green",
    Tone.OWN_RESULT: "bold",
}


class Commentary:
    def __init__(self, own_sitting: int, view: TableView, jackpot: JackpotMeter) -> None:
        self._narration = LiveNarration(own_sitting, view, _HINTS, jackpot)

    def on(self, update: TableUpdate) -> Iterator[Text]:
        for words, tone, pieces in self._narration.on(update):
            drawn = (cards_text(each) if isinstance(each, bytes) else each for each in pieces)
            yield Text.assemble((words, _STYLES[tone]), *drawn)
