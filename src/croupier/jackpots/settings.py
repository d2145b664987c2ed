"""Which settings a jackpot may have, and which changes are worse for players."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from croupier.games.setting_checks import bad_setting, check_name, check_range, check_stake
from croupier.jackpots.games.registry import JACKPOT_GAMES, jackpot_game
from croupier.jackpots.reasons import JackpotReason
from croupier.money import BASIS_POINTS
from croupier.refusals import Refused
from croupier.v1.jackpot_pb2 import JackpotSettings

# An id goes into NATS subjects as it is.
_JACKPOT_ID = re.compile(r"[a-z0-9][a-z0-9-]{0,39}")


def check_jackpot_id(jackpot_id: str) -> None:
    if not _JACKPOT_ID.fullmatch(jackpot_id):
        raise Refused(JackpotReason.BAD_JACKPOT_ID, f"{jackpot_id[:50]!r} is not")


def bad_jackpot_setting(key: str, cause: str, **bounds: str) -> Refused:
    """`key` is the field's path in the `JackpotSettings` message."""
    reason = JackpotReason.BAD_JACKPOT_SETTINGS
    return Refused(reason, f"{key} {cause}", key=key, cause=cause, **bounds)


def check_jackpot(settings: JackpotSettings) -> None:
    """Refuses with the metadata of a table's bad setting. The odds can take a moment of CPU."""
    try:
        _check(settings)
    except Refused as refused:
        raise bad_jackpot_setting(**refused.metadata) from None


def lowers_return(old: JackpotSettings, new: JackpotSettings) -> bool:
    """Whether any one part of a change is worse for players, whatever the other parts give."""
    return any(now < was for was, now in zip_longest(_benefits(old), _benefits(new), fillvalue=0))


def _benefits(settings: JackpotSettings) -> Sequence[float]:
    """Each figure that the return depends on, signed so that more is better."""
    ceiling = settings.ceiling_cents or float("inf")
    own = jackpot_game(settings).benefits(settings)
    return settings.seed_cents, -settings.reserve_basis_points, ceiling, *own


def _check(settings: JackpotSettings) -> None:
    check_name(settings.name)
    check_stake("seed_cents", settings.seed_cents, 0, 1)
    check_range("reserve_basis_points", settings.reserve_basis_points, 0, BASIS_POINTS - 1)
    if settings.ceiling_cents:
        check_stake("ceiling_cents", settings.ceiling_cents, max(settings.seed_cents, 1), 1)
    if settings.WhichOneof("game") is None:
        raise bad_setting("game", f"must be {' or '.join(JACKPOT_GAMES)}")
    jackpot_game(settings).check(settings)
