"""A tournament as text: its terms, its clock, its standings and its results."""

from collections.abc import Iterator, Sequence

from croupier.enum_words import enum_word
from croupier.money import format_money as money
from croupier.plurals import counted
from croupier.tournaments.settings import Level, entry_cents
from croupier.v1 import tournament_service_pb2 as pb
from croupier.v1.tournament_pb2 import CANCEL_MODE_ROLL_BACK, TournamentSettings
from croupier_cli.printable import printable
from croupier_cli.render.text import columns

_PRIZES_LISTED = 9


def time_text(left_ms: int) -> str:
    minutes, seconds = divmod(-(-max(left_ms, 0) // 1000), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return f"{hours // 24} days {hours % 24} h"
    return f"{hours} h {minutes:02} min" if hours else f"{minutes}:{seconds:02}"


def ordinal(number: int) -> str:
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{'th' if 10 < number % 100 < 14 else ending}"


def status_word(view: pb.TournamentView) -> str:
    return enum_word(pb.TournamentStatus, view.status)


def blinds_text(level: Level) -> str:
    ante = f" ante {level.ante_chips:,}" if level.ante_chips else ""
    return f"{level.small_blind_chips:,}/{level.big_blind_chips:,}{ante}"


def clock_text(view: pb.TournamentView, since_ms: int = 0) -> str:
    """Where the tournament is. `since_ms` is how long ago the view came."""
    left = time_text(view.time_left_ms - since_ms)
    match view.status:
        case pb.TOURNAMENT_STATUS_REGISTERING:
            return f"starts in {left}" if view.settings.starts_ms else "starts when full"
        case pb.TOURNAMENT_STATUS_BREAK:
            return f"break, {left} left"
        case pb.TOURNAMENT_STATUS_PLAYING:
            ending = "a break is due" if view.break_due else f"{left} left"
            return f"level {view.level}, {blinds_text(view.stakes)}, {ending}"
    return status_word(view)


def players_text(view: pb.TournamentView) -> str:
    if view.level and not view.ended:
        return f"{view.players_left:,} of {view.entries:,} left"
    is_filling = not (view.settings.starts_ms or view.ended)
    return f"{view.entries:,}{f' of {view.settings.max_entries:,}' * is_filling} entered"


def price_text(settings: TournamentSettings) -> str:
    parts = {
        "for the prizes": settings.buy_in_cents,
        "as a progressive bounty" if settings.progressive else "as a bounty": settings.bounty_cents,
        "as a fee": settings.fee_cents,
    }
    split = ", ".join(f"{money(cents)} {use}" for use, cents in parts.items() if cents)
    return f"{money(entry_cents(settings))} ({split})" if split else "nothing"


def terms_lines(settings: TournamentSettings) -> Iterator[str]:
    yield f"An entry costs {price_text(settings)}, for {counted(settings.starting_chips, 'chip')}."
    if settings.guarantee_cents:
        yield f"The prizes are at least {money(settings.guarantee_cents)}."
    if settings.late_level:
        again = f" Re-entries allowed: {settings.re_entries}." * bool(settings.re_entries)
        yield f"Entries are taken through level {settings.late_level}.{again}"
    if settings.rebuy_level:
        yield f"A rebuy is {rebuy_text(settings)}, through level {settings.rebuy_level}."
    if settings.add_on_cents:
        yield f"The add-on is {add_on_text(settings)}, in the break after that."
    if days := settings.repeat_days:
        yield f"It is held every {'day' if days == 1 else f'{days} days'}."


def rebuy_text(settings: TournamentSettings) -> str:
    return f"{counted(settings.rebuy_chips, 'chip')} for {money(settings.rebuy_cents)}"


def add_on_text(settings: TournamentSettings) -> str:
    return f"{counted(settings.add_on_chips, 'chip')} for {money(settings.add_on_cents)}"


def tournaments_text(views: Sequence[pb.TournamentView]) -> str:
    rows = (
        [
            view.tournament_id,
            view.settings.name,
            money(entry_cents(view.settings)),
            money(view.pool_cents),
            players_text(view),
            clock_text(view),
        ]
        if view.HasField("settings")
        else [view.tournament_id, "", "", "", "", status_word(view)]
        for view in views
    )
    headings = ["Tournament", "Name", "Entry", "Prizes", "Players", "Status"]
    return columns(headings, rows, "There is no tournament.")


def tournament_text(found: pb.GetTournamentResponse) -> str:
    view = found.tournament.view
    lines = [_headline(view), *terms_lines(view.settings)]
    if view.level and not view.ended:
        next_blinds = blinds_text(view.next_stakes)
        lines.append(f"The average stack is {view.average_chips:,}. Next level: {next_blinds}.")
    if not view.cancel_mode:
        listed = ", ".join(map(money, view.prizes_cents[:_PRIZES_LISTED]))
        more = f", down to {ordinal(view.paid_places)}" * (view.paid_places > _PRIZES_LISTED)
        so_far = "" if view.prizes_final else " so far"
        lines.append(f"Prizes{so_far}, of {money(view.pool_cents)} in all: {listed}{more}.")
    own_entry = found.tournament.own.standing.entry
    rows = (
        [
            str(each.place or each.rank or ""),
            "(you)" if each.entry == own_entry else each.nickname,
            each.player_id,
            f"{each.chips:,}" if each.rank else "out" * (not view.ended),
            f"{each.table_id} seat {each.seat}" if each.table_id else "",
            money(each.prize_cents) if each.prize_cents else "",
        ]
        for each in found.standings
    )
    standings = columns(["", "Nickname", "Player", "Chips", "Table", "Prize"], rows)
    return "\n".join([*lines, "", standings]).rstrip()


def results_text(view: pb.TournamentView, placed: Sequence[pb.TournamentStanding]) -> str:
    if view.cancel_mode == CANCEL_MODE_ROLL_BACK:
        return f"{_headline(view)}\nEverything was refunded."
    has_bounties = bool(view.settings.bounty_cents)
    rows = (
        [
            str(each.place),
            each.nickname,
            each.player_id + " (disqualified)" * each.disqualified,
            money(each.prize_cents),
            *[money(each.bounties_won_cents)] * has_bounties,
        ]
        for each in placed
    )
    headings = ["Place", "Nickname", "Player", "Prize", *["Bounties"] * has_bounties]
    places = columns(headings, rows, "No place is decided yet.")
    return f"{_headline(view)}\nThe pool is {money(view.pool_cents)}.\n\n{places}"


def _headline(view: pb.TournamentView) -> str:
    name = printable(view.settings.name)
    return f"{name} ({view.tournament_id}): {clock_text(view)}; {players_text(view)}."
