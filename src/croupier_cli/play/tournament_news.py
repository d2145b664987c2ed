"""What a player is told as their tournament changes, apart from the play at their table."""

from collections.abc import Iterator

from croupier.money import format_money
from croupier.tournaments.settings import entry_cents
from croupier.v1.tournament_pb2 import CANCEL_MODE_ROLL_BACK
from croupier.v1.tournament_service_pb2 import TOURNAMENT_STATUS_BREAK, TournamentSummary
from croupier_cli.render.tournament import add_on_text, ordinal, rebuy_text, time_text


def news(before: TournamentSummary, now: TournamentSummary) -> Iterator[str]:
    view, was = now.view, before.view
    if view.status == TOURNAMENT_STATUS_BREAK != was.status:
        yield f"There is a break of {time_text(view.time_left_ms)}."
    if view.hand_for_hand and not was.hand_for_hand:
        yield "One place from the money. The tables now play hand-for-hand."
    if was.HasField("deal") and not view.HasField("deal") and view.players_left:
        yield "There is no deal, so play goes on."
    standing, earlier = now.own.standing, before.own.standing
    if standing.entry == earlier.entry and standing.bounties_won_cents > earlier.bounties_won_cents:
        won_cents = standing.bounties_won_cents - earlier.bounties_won_cents
        yield f"You collect {format_money(won_cents)} in bounties."
    if standing.disqualified and not earlier.disqualified:
        yield "A supervisor has disqualified you."
    if (offer := on_offer(now)) and offer != on_offer(before):
        yield offer


def on_offer(summary: TournamentSummary) -> str:
    """The purchase that the player should decide on now, if any."""
    own, settings = summary.own, summary.view.settings
    if own.rebuy_left_ms:
        return f"You have no chips. `rebuy` gets {rebuy_text(settings)}, and `no` puts you out."
    if own.may_add_on:
        return f"`add on` gets {add_on_text(settings)}, until the break ends."
    if own.may_register and summary.view.level:
        return f"You are out. `re-enter` costs {format_money(entry_cents(settings))}, or `leave`."
    return ""


def outcome_text(summary: TournamentSummary) -> str:
    """How things stand for a player who is leaving the terminal."""
    view, standing = summary.view, summary.own.standing
    come_back = f"croupier play {view.tournament_id}"
    if view.cancel_mode == CANCEL_MODE_ROLL_BACK:
        return "The tournament was cancelled, and all that you paid is refunded."
    if not standing.entry:
        return "You are no longer registered, and your entry is refunded."
    if standing.place:
        won = f", and win {format_money(standing.prize_cents)}" * bool(standing.prize_cents)
        bounties = f" Your bounties came to {format_money(standing.bounties_won_cents)}."
        return (
            "The tournament was cancelled. " * bool(view.cancel_mode)
            + f"You finish {ordinal(standing.place)} of {view.entries:,}{won}."
            + bounties * bool(standing.bounties_won_cents)
        )
    if not standing.rank:
        return f"You are out. Your place is known when entries close: {come_back}"
    if not view.level:
        return f"You stay registered. Be back for the start: {come_back}"
    return f"You are still in, and pay your blinds while you are away. To come back: {come_back}"
