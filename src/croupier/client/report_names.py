"""Puts players' names in a report. The auditor has only their ids, so that names can be erased."""

from collections.abc import Iterable, Mapping

from croupier.v1.reports_pb2 import (
    LargeCash,
    LargeTransaction,
    PlayerFigures,
    Report,
    SignificantEvent,
)

NamedRow = LargeCash | LargeTransaction | PlayerFigures | SignificantEvent


def named_rows(report: Report) -> list[NamedRow]:
    return [
        *report.large_cash,
        *report.large_transactions,
        *report.significant_events,
        *report.players,
    ]


def ids_in(rows: Iterable[NamedRow]) -> list[str]:
    """The players whom the rows are about, each once."""
    return sorted({row.player_id for row in rows} - {""})


def add_names(rows: Iterable[NamedRow], names: Mapping[str, str]) -> None:
    for row in rows:
        row.player_name = names.get(row.player_id, "")
