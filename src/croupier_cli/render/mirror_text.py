"""What `up` and `status` say of a floor's mirror."""

from typing import Any

from croupier_cli.printable import printable
from croupier_ops.local.mirror import BEHIND_S

NO_MIRROR = (
    "This floor has no mirror, so a failed disk would lose all since its last backup."
    " Give it one: croupier up --mirror DIR"
)
SAME_DISK = "The mirror is on the floor's own disk, so it does not protect against losing that."

_UNITS = (("days", 86_400), ("h", 3_600), ("min", 60))


def status_line(mirror: dict[str, Any], is_running: bool) -> str:
    state = "ready" if mirror["ready"] else "behind" if is_running else "stopped"
    notes = [
        _age(mirror["age_seconds"]),
        mirror["trouble"] if is_running else "",
        "on the floor's own disk" if mirror["same_disk"] else "",
    ]
    where = printable(f"{mirror['folder']}: {'; '.join(filter(None, notes))}")
    return f"  {'mirror':<10} {state:<9} {where}"


class MirrorNews:
    """Words for each change in how a running floor's mirror fares."""

    def __init__(self) -> None:
        self._said = ""

    def about(self, mirror: dict[str, Any]) -> str:
        """Gives nothing while all is as before."""
        trouble = mirror["trouble"] or ""
        if not trouble and (mirror["age_seconds"] or 0) >= BEHIND_S:
            trouble = self._said or "it is catching up, or its disk is slow"
        if trouble == self._said or not (trouble or mirror["ready"]):
            return ""
        self._said = trouble
        if not trouble:
            return "The mirror is up to date."
        return printable(f"Play goes on, but THE MIRROR IS BEHIND: {trouble}")


def _age(seconds: float | None) -> str:
    if seconds is None:
        return "no copy yet"
    unit, size = next((each for each in _UNITS if seconds >= 2 * each[1]), ("s", 1))
    return f"copied {seconds / size:.0f} {unit} ago"
