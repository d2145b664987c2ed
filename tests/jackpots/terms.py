"""Jackpots' settings for tests."""

from functools import reduce

from croupier.cards.card import parse_cards
from croupier.jackpots.games.grand_prix import standard_progressive
from croupier.jackpots.games.holdem import standard_bad_beat


def changed(settings, **changes):
    """A copy. A keyword is the name of a field, however deep it lies."""
    copy = type(settings)()
    copy.CopyFrom(settings)
    game = copy.WhichOneof("game")
    paths = [(), (game,), (game, "bet" if game == "grand_prix" else "rules")]
    parts = [reduce(getattr, path, copy) for path in paths]
    for name, value in changes.items():
        [part] = [each for each in parts if name in each.DESCRIPTOR.fields_by_name]
        if isinstance(value, list):
            getattr(part, name)[:] = value
        else:
            setattr(part, name, value)
    return copy


def progressive(stake_cents=100, **changes):
    return changed(standard_progressive(stake_cents), **changes)


def bad_beat(**changes):
    return changed(standard_bad_beat(100, 2_000), **changes)


def easy_bad_beat(**changes):
    """Any pair that loses wins it, so ordinary shuffles do."""
    easy = {"least_losing_hand": parse_cards("2c 2d 3h 4s 5c"), "any_hole_cards": True}
    return bad_beat(**easy | {"least_players": 2, "least_pot_cents": 400} | changes)
