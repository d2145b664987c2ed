"""The end of a hand: who shows, who mucks, and what each player wins or loses."""

from collections.abc import Mapping, Sequence

from croupier.cards.ranking import category
from croupier.games.holdem.bad_beat import bad_beat_claim, bad_beat_hits, take_drop
from croupier.games.holdem.betting import Betting
from croupier.games.holdem.pots import NO_RAKE, Rake, make_pots, split
from croupier.v1.cards_pb2 import HandCategory
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.holdem_pb2 import HoldemSettings
from croupier.v1.jackpot_pb2 import JACKPOT_PRIZE_KIND_LOSER, BadBeatRules


def settle(
    betting: Betting,
    rules: HoldemSettings,
    board: bytes,
    cards: Mapping[int, bytes],
    ranks: Mapping[int, int],
    jackpot_id: str = "",
) -> TableEvent:
    """`cards` and `ranks` are by sitting, and empty if all but one have folded."""
    event = TableEvent()
    showdown = event.showdown
    showdown.board = board
    # A hand that ends before the flop pays no rake.
    rake = Rake(rules.rake_basis_points, rules.rake_cap_cents) if board else NO_RAKE
    bad_beat = rules.bad_beat if jackpot_id and rules.HasField("bad_beat") else None
    nets = _pay_out(showdown, betting, rake, ranks, bad_beat)
    must_show = _claim(showdown, jackpot_id, bad_beat, cards, list(nets)) if bad_beat else ()
    add_result = showdown.results.add
    for sitting in _showing(betting, ranks, rules.everyone_shows, must_show) if ranks else ():
        result = add_result()
        result.sitting, result.net_cents = sitting, nets.pop(sitting)
        result.cards, result.rank = cards[sitting], ranks[sitting]
        result.category = HandCategory.ValueType(category(ranks[sitting]))
    for sitting, net_cents in nets.items():
        result = add_result()
        result.sitting, result.net_cents = sitting, net_cents
    return event


def _claim(
    showdown: Showdown,
    jackpot_id: str,
    rules: BadBeatRules,
    cards: Mapping[int, bytes],
    dealt_in: Sequence[int],
) -> list[int]:
    """Records the claim on the jackpot. Gives the losers of a bad beat, whose hands are shown."""
    hits = bad_beat_hits(rules, showdown.board, cards, dealt_in)
    if claim := bad_beat_claim(jackpot_id, showdown.holdem.pots, hits):
        showdown.jackpot.CopyFrom(claim)
    return [hit.sitting for hit in hits if hit.kind == JACKPOT_PRIZE_KIND_LOSER]


def _pay_out(
    showdown: Showdown,
    betting: Betting,
    rake: Rake,
    ranks: Mapping[int, int],
    bad_beat: BadBeatRules | None,
) -> dict[int, int]:
    """Records the pots, and gives each sitting's net."""
    chip_cents, result = betting.stakes.chip_cents, showdown.holdem
    nets = {p.sitting: -p.staked_cents - p.dead_cents for p in betting.players}
    pots, bettor, uncalled_cents = make_pots(betting.players, chip_cents, rake)
    if uncalled_cents:
        returned = result.returned
        returned.sitting, returned.amount_cents = bettor.sitting, uncalled_cents
        nets[bettor.sitting] += uncalled_cents
    if bad_beat:
        take_drop(bad_beat, showdown.board, pots)
    for pot in pots:
        recorded = result.pots.add()
        recorded.amount_cents = pot.amount_cents
        recorded.contenders.extend([player.sitting for player in pot.contenders])
        if pot.rake_cents:
            recorded.rake_cents = pot.rake_cents
            showdown.house_cents += pot.rake_cents
        if pot.drop_cents:
            recorded.drop_cents = pot.drop_cents
        for sitting, share_cents in split(pot, ranks, chip_cents):
            share = recorded.winners.add()
            share.sitting, share.amount_cents = sitting, share_cents
            nets[sitting] += share_cents
    return nets


def _showing(
    betting: Betting, ranks: Mapping[int, int], everyone_shows: bool, must_show: Sequence[int]
) -> list[int]:
    """The river's last aggressor shows first, or else the first player left of the button."""
    order = list(ranks)
    if betting.aggressor is not None:
        first = order.index(betting.aggressor.sitting)
        order = order[first:] + order[:first]
    if everyone_shows or betting.able < betting.live:
        return order
    # With nobody all-in there is one pot, and a hand that is already beaten is mucked.
    shown, best = [], 0
    for sitting in order:
        if ranks[sitting] >= best:
            best = ranks[sitting]
            shown.append(sitting)
        elif sitting in must_show:
            shown.append(sitting)
    return shown
