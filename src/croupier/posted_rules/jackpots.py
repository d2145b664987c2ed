"""A jackpot's part of a rules sheet. A table's own copy of the terms says what it plays by."""

from fractions import Fraction

from croupier.games.registry import part_for
from croupier.jackpots.tables import copy_at
from croupier.money import BASIS_POINTS
from croupier.posted_rules.grand_prix import post_progressive
from croupier.posted_rules.holdem import post_bad_beat
from croupier.posted_rules.page import Page
from croupier.v1.jackpot_pb2 import JackpotSettings
from croupier.v1.table_pb2 import TableSettings

_GAMES = {"grand_prix": post_progressive, "holdem": post_bad_beat}


def post_jackpot(page: Page, table: TableSettings, jackpot: JackpotSettings) -> None:
    if copy_at(table) is None:
        return
    part_for(table.WhichOneof("game"), _GAMES)(page, table, jackpot)
    page.begin("jackpot")
    page.say("shared", name=jackpot.name)
    page.say("seed", seed_cents=jackpot.seed_cents)
    if jackpot.reserve_basis_points:
        page.say("reserve", share=Fraction(jackpot.reserve_basis_points, BASIS_POINTS))
    page.say(
        "ceiling" if jackpot.ceiling_cents else "no_ceiling", ceiling_cents=jackpot.ceiling_cents
    )
    page.say("order", "approval", "changes")
