"""The report on collusion, as text."""

from collections.abc import Iterator, Mapping

from croupier.enum_words import enum_word
from croupier.plurals import counted
from croupier.v1.collusion_pb2 import CheatingKind, CollusionReport, Ruling, SuspectPair
from croupier_cli.printable import printable

_UNFLAGGED_SHOWN = 5
_SIGNS = {
    "strong_folds": "folded a strong hand that was ahead",
    "cheap_folds": "folded to a small raise or bet",
    "big_cheap_folds": "folded so with 5 big blinds or more staked",
    "bet_folds": "bet 5 big blinds or more, and folded to a raise",
    "blunders": "made a strong fold, a big cheap fold or a weak call",
    "weak_calls": "called with a weak hand on the river, or for 12 big blinds",
    "gifts": "gave away 5 big blinds or more",
    "big_gifts": "gave away 12 big blinds or more",
    "huge_gifts": "gave away 35 big blinds or more",
    "big_losses": "lost 24 big blinds or more of equity",
    "losing_calls": "called the other's bet with a poor hand that was behind",
    "winning_folds": "folded to the other's bet with a good hand that was ahead",
    "joins_weak": "played a weak starting hand once the other was in",
    "held_back": "did not bet or raise with only the other in the pot",
    "held_back_strong": "did not bet or raise a strong hand against the other",
    "checked_down": "checked the turn or river in a pot that neither had bet",
    "raises_together": "raised with no strong hand, with the other and a third player in",
    "raises_for_partner": "raised with no strong hand while the other had one",
}


def report_text(report: CollusionReport, names: Mapping[str, str]) -> str:
    blind = f" ({report.blind_hands:,} with unknown cards)" if report.blind_hands else ""
    lines = [
        f"Hands: {report.hands:,}{blind}. Players: {report.players:,}."
        f" Pairs tested: {report.pairs_tested:,}. Flagged: {len(report.flagged):,}."
    ]
    for pair in report.flagged:
        lines += ["", _heading(pair, names), *(f"  {line}" for line in _evidence(pair, names))]
    if report.unflagged:
        lines += ["", f"Next, and not flagged, which takes a score of {report.flag_score:g}:"]
        lines += [f"  {_heading(pair, names)}" for pair in report.unflagged[:_UNFLAGGED_SHOWN]]
    return "\n".join(map(printable, lines))


def _heading(pair: SuspectPair, names: Mapping[str, str]) -> str:
    who = " and ".join(f"{names[id_]} ({id_})" if names.get(id_) else id_ for id_ in pair.players)
    kind = enum_word(CheatingKind, pair.kind).replace("_", " ")
    return f"{who}: {kind if pair.kind else 'one terminal'}, score {pair.score:z.1f}"


def _evidence(pair: SuspectPair, names: Mapping[str, str]) -> Iterator[str]:
    def name(player: str) -> str:
        return names.get(player) or player

    same = pair.shared_terminal_hands
    yield f"Shared hands: {pair.shared_hands:,}" + (f", {same:,} at one terminal" if same else "")
    if pair.HasField("given_big_blinds"):
        yield (
            f"{name(pair.players[0])} gave up {pair.given_big_blinds:,.1f} big blinds of equity to"
            f" {name(pair.players[1])}, and {pair.usual_big_blinds:,.1f} to others in as many pots"
        )
    for sign in pair.signs:
        counts = f"{counted(sign.hits, 'time')} in {sign.chances:,}, expected {sign.expected:,.1f}"
        yield f"{name(sign.player)} {_SIGNS[sign.test]}: {counts}"
    for hand in pair.worst_hands:
        where = f"{hand.source} {hand.hand}".strip()
        yield f"Look at {where}: {name(hand.player)}, {hand.big_blinds:,.1f} big blinds"
    if pair.HasField("verdict"):
        ruling, reopened = (
            enum_word(Ruling, pair.verdict.ruling),
            " There is more since." * pair.open,
        )
        yield f"Verdict: {ruling} by {pair.verdict.staff_id}, “{pair.verdict.reason}”.{reopened}"
