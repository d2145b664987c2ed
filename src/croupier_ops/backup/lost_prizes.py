"""What the tournaments that a restore brings back had paid in the history that it lost."""

from collections.abc import Iterable

from croupier.journal import Journal
from croupier.tournament_ids import own_stream
from croupier_ops.backup.lost_history import LostEvent

PRIZES = ("prize_paid", "bounty_paid")


async def lost_prizes(restored: Journal, lost: Iterable[LostEvent]) -> dict[str, dict[str, int]]:
    """The cents by tournament, and then by player."""
    paid = [each for each in lost if each.entry.kind in PRIZES]
    names = {event.tournament_id for _, event, _ in paid}
    held = {name for name in names if await restored.stream(own_stream(name), 0, 1)}
    paid = [each for each in paid if each.event.tournament_id in held]
    # A prize that the backup's wallet had yet to read is not lost. It is paid as the floor starts.
    causes = await restored.at({(event.cause.log, event.cause.position) for _, event, _ in paid})
    still_due = {entry.hash for entry in causes}
    prizes: dict[str, dict[str, int]] = {}
    for entry, event, _ in paid:
        if event.cause.hash not in still_due:
            won = prizes.setdefault(event.tournament_id, {})
            cents = getattr(event, entry.kind).amount_cents
            won[event.player_id] = won.get(event.player_id, 0) + cents
    return prizes
