"""A tournament's part of a rules sheet: what is bought, how it is played, and what is won."""

from fractions import Fraction

from croupier.money import BASIS_POINTS
from croupier.posted_rules.page import Page
from croupier.tournaments.settings import entry_cents
from croupier.v1.tournament_pb2 import TournamentSettings


def post_tournament(page: Page, settings: TournamentSettings) -> None:
    _post_entries(page, settings)
    _post_levels(page, settings)
    _post_prizes(page, settings)
    page.begin("tournament_tables")
    page.say("seats", "moves", "hand_for_hand", "absent", "deck", seats=settings.seats)


def _post_entries(page: Page, settings: TournamentSettings) -> None:
    money = page.catalogue.money
    page.begin("entries")
    page.say(
        "cost",
        cost=money(entry_cents(settings)),
        buy_in=money(settings.buy_in_cents),
        fee=money(settings.fee_cents),
    )
    if settings.bounty_cents:
        page.say("bounty", bounty=money(settings.bounty_cents))
    page.say("chips", "no_leaving", chips=settings.starting_chips)
    if settings.late_level:
        page.say("late", level=settings.late_level)
    if settings.re_entries:
        page.say("re_entries", times=settings.re_entries)
    if settings.rebuy_level:
        cost, level = money(settings.rebuy_cents), settings.rebuy_level
        page.say("rebuy", cost=cost, chips=settings.rebuy_chips, level=level)
    if settings.add_on_cents:
        page.say("add_on", cost=money(settings.add_on_cents), chips=settings.add_on_chips)


def _post_levels(page: Page, settings: TournamentSettings) -> None:
    page.begin("levels")
    for number, level in enumerate(settings.levels, 1):
        page.say(
            "level_with_ante" if level.ante_chips else "level",
            number=number,
            small=level.small_blind_chips,
            big=level.big_blind_chips,
            ante=level.ante_chips,
            time_ms=level.length_ms,
        )
        if level.break_ms:
            page.say("break", time_ms=level.break_ms)
    page.say("doubling", "next_hand")


def _post_prizes(page: Page, settings: TournamentSettings) -> None:
    page.begin("prizes")
    page.say("pool")
    if settings.guarantee_cents:
        page.say("guarantee", guarantee=page.catalogue.money(settings.guarantee_cents))
    for payouts in settings.payouts:
        parts = (page.catalogue.percentage(Fraction(n, BASIS_POINTS)) for n in payouts.basis_points)
        page.say("payouts", entries=payouts.from_entries, parts=" / ".join(parts))
    if not settings.payouts:
        page.say("usual_small", "usual_large")
    page.say("places")
    if settings.bounty_cents:
        page.say("bounty", *["progressive"] * settings.progressive)
    page.say("no_deals" if settings.no_deals else "deals")
