"""Players, their standing and near matches, as text for people."""

from collections.abc import Iterable

from croupier.card_numbers import spaced_card_number
from croupier.gaming_days import Calendar
from croupier.v1.cage_pb2 import NearMatch, PlayerDetails, Standing
from croupier_cli.render.text import columns
from croupier_ops.time_text import when

_HEADINGS = ["Player", "Card", "Name", "Born", "Document", "Nickname", "Standing"]


def players(found: Iterable[PlayerDetails], calendar: Calendar) -> str:
    return columns(_HEADINGS, (_row(each, calendar) for each in found), "No player matches.")


def near_matches(found: Iterable[NearMatch], calendar: Calendar) -> str:
    rows = ([each.matched.replace("_", " "), *_row(each.player, calendar)] for each in found)
    return columns(["Same", *_HEADINGS], rows, "")


def ban_end(until_ms: int, calendar: Calendar) -> str:
    return f"until {when(until_ms, calendar) if until_ms else 'it is lifted'}"


def _row(player: PlayerDetails, calendar: Calendar) -> list[str]:
    card = spaced_card_number(player.card_number)
    details = [player.name, player.birth_date, player.document, player.nickname]
    return [player.player_id, card, *details, _standing(player.standing, calendar)]


def _standing(standing: Standing, calendar: Calendar) -> str:
    marks = []
    if standing.banned:
        until = f" until {when(end, calendar)}" if (end := standing.banned_until_ms) else ""
        marks.append(f"BANNED{until} ({standing.ban_reason})")
    if standing.excluded_until_ms:
        marks.append(f"SELF-EXCLUDED until {when(standing.excluded_until_ms, calendar)}")
    if standing.payouts_frozen:
        marks.append(f"PAYOUTS FROZEN ({standing.freeze_reason})")
    if standing.locked_until_ms:
        marks.append(f"locked until {when(standing.locked_until_ms, calendar)}")
    if standing.erased:
        marks.append("erased")
    return "; ".join(marks)
