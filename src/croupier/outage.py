"""Logging an outage once, however often the failed work is retried."""

import structlog

log = structlog.get_logger()


class Outage:
    """Logs each new cause of an outage as a warning, and none of the repeats."""

    def __init__(
        self, warning: str, resumed: str = "", max_causes: int = 10, **fields: str
    ) -> None:
        """`resumed`, if given, is logged when the outage ends. Every line carries `fields`."""
        self._warning, self._resumed, self._fields = warning, resumed, fields
        self._max_causes = max_causes
        self._causes: set[str] = set()

    def report(self, cause: str) -> None:
        if cause not in self._causes and len(self._causes) < self._max_causes:
            self._causes.add(cause)
            log.warning(self._warning, **self._fields, cause=cause)

    def end(self) -> None:
        """Call it after each success, so that the next failure is logged again."""
        if self._causes:
            self._causes.clear()
            if self._resumed:
                log.info(self._resumed, **self._fields)
