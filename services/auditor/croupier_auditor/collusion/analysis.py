"""The analysis of a floor's journal, which can be saved and taken up again."""

import io
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Self

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from croupier.journal import AUDIT_LOG, TABLE_LOGS, Entry, Head
from croupier.v1.collusion_pb2 import CollusionReport
from croupier_auditor.checks.inputs import Pages
from croupier_auditor.checks.table import OpenSeal
from croupier_auditor.collusion.holdem_events import LogReader
from croupier_auditor.collusion.report import rank
from croupier_auditor.collusion.tally import Tally, WorstHand
from croupier_auditor.collusion.verdicts import Verdicts
from croupier_auditor.offline.journal_file import DamagedFile, ExportFile

# All but the tally's arrays.
_SAVED = TypeAdapter(
    tuple[dict[str, LogReader], int, int, dict[str, int], dict[int, list[WorstHand]]],
    config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"),
)


@dataclass
class Analysis:
    tally: Tally = field(default_factory=Tally)
    readers: dict[str, LogReader] = field(
        default_factory=lambda: {log: LogReader() for log in TABLE_LOGS}
    )

    @property
    def heads(self) -> dict[str, Head]:
        return {log: Head(reader.position, reader.hash) for log, reader in self.readers.items()}

    def read(self, pages: Pages, open_seal: OpenSeal | None) -> None:
        """Takes in what follows its place in each table log."""
        for log, reader in self.readers.items():
            entries = chain.from_iterable(pages(log, reader.position))
            self.tally.add(reader.hands(entries, open_seal))

    def dump(self) -> bytes:
        tally, file = self.tally, io.BytesIO()
        rest = _SAVED.dump_json(
            (self.readers, tally.hands, tally.blind_hands, tally.numbers, tally.worst)
        )
        # The steps between keys repeat, and so compress far better than the keys.
        steps, amounts = np.diff(tally.keys, prepend=0), tally.amounts
        np.savez_compressed(file, steps=steps, amounts=amounts, rest=np.frombuffer(rest, np.uint8))
        return file.getvalue()

    @classmethod
    def load(cls, saved: bytes) -> Self:
        arrays = np.load(io.BytesIO(saved))
        readers, hands, blind, numbers, worst = _SAVED.validate_json(arrays["rest"].tobytes())
        keys, amounts = arrays["steps"].cumsum(), arrays["amounts"]
        return cls(Tally(hands, blind, numbers, worst, keys, amounts), readers)


def analyse_export(
    export: ExportFile, open_seal: OpenSeal | None, advance: Callable[[int], None]
) -> CollusionReport:
    """Raises `DamagedFile` unless what it read is what the export's seal signs."""
    analysis, verdicts = Analysis(), Verdicts()
    with export.open() as pages:

        def sealed(log: str, after: int) -> Iterator[list[Entry]]:
            return _as_sealed(log, pages(log, after), export.heads, advance)

        analysis.read(sealed, open_seal)
        verdicts.read(chain.from_iterable(sealed(AUDIT_LOG, 0)))
    return verdicts.applied_to(rank(analysis.tally))


def _as_sealed(
    log: str,
    pages: Iterator[list[Entry]],
    heads: Mapping[str, Head],
    advance: Callable[[int], None],
) -> Iterator[list[Entry]]:
    hash_ = bytes(32)
    for page in pages:
        for entry in page:
            if not entry.follows(hash_):
                raise DamagedFile(f"logs/{log}", f"entry {entry.position} was changed")
            hash_ = entry.hash
        yield page
        advance(len(page))
    if hash_ != heads[log].hash:
        raise DamagedFile(f"logs/{log}", "it does not end where the seal says")
