"""The figures as a page of text."""

from croupier.money import format_money
from croupier_cli.games.grand_prix.odds.figures import Figures

_HAND_NAMES = {"high_pair": "pair, tens or better", "nothing": "anything lower"}


def as_text(figures: Figures) -> str:
    parts = [_three_bets(figures), _hands(figures, "to 1"), *_best_play(figures["best_play"])]
    if bonus := figures.get("five_card_bonus"):
        stake = "returned to a winner" if bonus["stake_returned"] else "kept by the house"
        parts += [[f"Five-card bonus, per stake, which is {stake}", *_spread(bonus)]]
        parts += [_hands(bonus, "stakes")]
    if bonus := figures.get("three_card_bonus"):
        parts += [["Three-card bonus, per unit bet", *_spread(bonus)], _hands(bonus, "to 1")]
    if fault := figures["refused_because"]:
        parts += [[f"A table would refuse this: it {fault}."]]
    return "\n\n".join(map("\n".join, parts))


def _three_bets(figures: Figures) -> list[str]:
    pays = "/".join(map(str, figures["pays"]))
    lines = [f"Grand Prix {pays} with best play, per base bet (one of the three)"]
    lines += _spread(figures)
    if cap := figures.get("cap"):
        amounts = f"{format_money(cap['cap_cents'])} on a bet of {format_money(cap['bet_cents'])}"
        lines += [row("Cap", f"{amounts}; without it the edge is {cap['house_edge_without']:.4%}")]
        if cap["shared"]:
            lines += [row("", "The table shares it, and these figures are for a player alone")]
    lines += [row("Bets left in play", f"{figures['average_bets_in_play']:.4f} on average")]
    for place, (per, part) in enumerate(figures["return_to_player"].items()):
        lines += [row("" if place else "Return to player", f"{part:.2%} {per.replace('_', ' ')}")]
    return lines


def _spread(figures: Figures) -> list[str]:
    exactly = "{numerator:,}/{denominator:,}".format(**figures["house_edge_fraction"])
    deviation = f"standard deviation {figures['standard_deviation']:.4f}"
    return [
        row("House edge", f"{figures['house_edge']:.4%}, exactly {exactly}"),
        row("Variance", f"{figures['variance']:.4f} ({deviation})"),
    ]


def row(label: str, text: str) -> str:
    return f"  {label:<19}{text}"


def _hands(figures: Figures, unit: str) -> list[str]:
    rows = [("hand", "pays", "hands", "chance", "one in")]
    rows += [
        (
            _HAND_NAMES.get(hand["hand"], hand["hand"].replace("_", " ")),
            "loses" if hand["pays"] is None else f"{hand['pays']:,.12g} {unit}",
            f"{hand['count']:,}",
            f"{hand['probability']:.5%}",
            f"{1 / hand['probability']:,.1f}",
        )
        for hand in figures["hands"]
    ]
    return ["  {:<20} {:>14} {:>10} {:>10} {:>10}".format(*row) for row in rows]


def _best_play(play: Figures) -> list[list[str]]:
    lists = {f"Bet 1 rides on {play['bet_1_rides_on_hands']:,} of 22,100 hands": play["bet_1"]}
    if play["bet_2_after_riding"] == play["bet_2_after_withdrawing"]:
        lists["Bet 2 rides on these four cards"] = play["bet_2_after_riding"]
    else:
        lists["If bet 1 was withdrawn, bet 2 rides on"] = play["bet_2_after_withdrawing"]
        lists["If bet 1 rode, bet 2 rides on"] = play["bet_2_after_riding"]
    return [
        [f"{heading}:", *(f"  {hand}" for hand in hands or ["nothing"])]
        for heading, hands in lists.items()
    ] + [["Withdraw on anything else."]]
