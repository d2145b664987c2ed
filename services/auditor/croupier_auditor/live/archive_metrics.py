"""The archive's metrics. The auditor reports them, so they show an archiver that never runs."""

from croupier.journal import Journal
from croupier.runtime.metrics import ActiveGauge

FILES = ActiveGauge("croupier_archive_files", "Files in the archive")
BYTES = ActiveGauge("croupier_archive_bytes", "The size of all the archive's files")
FAILING = ActiveGauge("croupier_archive_failing", "1 if the archiver's last run failed")
CAUGHT_UP_AT = ActiveGauge(
    "croupier_archive_caught_up_timestamp_seconds",
    "When all history that was old enough had last been archived",
)

# Until its first run, the archiver counts as caught up when the database was last migrated.
_FIGURES = """
    SELECT count(*), coalesce(sum(bytes), 0),
        EXISTS (SELECT FROM croupier.archive_status WHERE failure <> ''),
        coalesce(
            (SELECT max(caught_up_ms) / 1000 FROM croupier.archive_status),
            (SELECT extract(epoch FROM max(applied)) FROM croupier.migrations)
        )
    FROM croupier.archive_files
"""


async def update_archive_metrics(journal: Journal) -> None:
    [figures] = await journal.rows(_FIGURES)
    for gauge, figure in zip((FILES, BYTES, FAILING, CAUGHT_UP_AT), figures, strict=True):
        gauge.set(float(figure))
