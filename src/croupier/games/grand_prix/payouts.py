"""What a round pays. The dealer settles by it, and the wallet checks the dealer by it."""

from collections.abc import Sequence
from dataclasses import dataclass

from croupier.cards.ranking import rank
from croupier.games.grand_prix.bets import BETS, check_bets
from croupier.games.grand_prix.pay_table import Line, ThreeCardLine, line_of, three_card_line
from croupier.games.grand_prix.progressive import progressive_claim, progressive_pay
from croupier.money import format_money
from croupier.refusals import Refused
from croupier.v1.events_pb2 import Showdown
from croupier.v1.grand_prix_pb2 import FiveCardBonus, PayoutCap
from croupier.v1.table_pb2 import TableSettings


@dataclass(slots=True)
class FinalHand:
    """A player's stakes, own three cards, and five-card rank."""

    bet_cents: int
    bets_in_play: int
    five_card_bonus_cents: int
    three_card_bonus_cents: int
    cards: bytes
    rank: int
    progressive_cents: int = 0


@dataclass(slots=True)
class Payout:
    """What one player gets. The net and the held win add up to the bets' and bonuses' nets."""

    net_cents: int
    held_cents: int
    bets_net_cents: int
    five_card_bonus_net_cents: int
    three_card_bonus_net_cents: int
    over_cap_cents: int
    progressive_net_cents: int = 0
    # The part of that which is envy.
    envy_cents: int = 0


def pay_round(settings: TableSettings, hands: Sequence[FinalHand]) -> list[Payout]:
    """`hands` are in the order of the deal, which settles who gets a shared cap's odd chips."""
    rules = settings.grand_prix
    pays, threshold_cents = rules.pays[:], rules.approval_threshold_cents
    lines = [line_of(hand.rank) for hand in hands]
    full_nets = [
        net_at_odds(pays, line, hand.bet_cents * hand.bets_in_play)
        for hand, line in zip(hands, lines, strict=True)
    ]
    nets = _capped(full_nets, rules.payout_cap, settings.chip_cents)
    payouts = []
    for hand, line, full_net, net in zip(hands, lines, full_nets, nets, strict=True):
        five = three = progressive = envy = 0
        if hand.five_card_bonus_cents:
            five = five_card_bonus_net(rules.five_card_bonus, line)
        if stake_cents := hand.three_card_bonus_cents:
            own_line = three_card_line(hand.cards)
            three = net_at_odds(rules.three_card_bonus.pays, own_line, stake_cents)
        if hand.progressive_cents:
            rivals = [its for each, its in zip(hands, lines, strict=True) if each.progressive_cents]
            progressive, envy = progressive_pay(rules.progressive, line, rivals)
        total = net + five + three + progressive
        held = total - threshold_cents if 0 < threshold_cents < total else 0
        payouts.append(
            Payout(total - held, held, net, five, three, full_net - net, progressive, envy)
        )
    return payouts


def net_at_odds(pays: Sequence[int], line: Line | ThreeCardLine, stake_cents: int) -> int:
    return pays[line] * stake_cents if line < len(pays) else -stake_cents


def five_card_bonus_net(bonus: FiveCardBonus, line: Line) -> int:
    if line >= len(bonus.prizes_cents):
        return -bonus.stake_cents
    return bonus.prizes_cents[line] - (0 if bonus.stake_returned else bonus.stake_cents)


def _capped(nets: list[int], cap: PayoutCap, chip_cents: int) -> list[int]:
    cap_cents = cap.amount_cents
    if not cap_cents:
        return nets
    if not cap.shared:
        return [min(net, cap_cents) for net in nets]
    wins = {index: net for index, net in enumerate(nets) if net > 0}
    won_cents = sum(wins.values())
    if won_cents <= cap_cents:
        return nets
    # Shares round down to the chip, and the chips left over go to those who lost most by that.
    cap_chips = cap_cents // chip_cents
    chips = {index: win * cap_chips // won_cents for index, win in wins.items()}
    by_remainder = sorted(wins, key=lambda index: -(wins[index] * cap_chips % won_cents))
    for index in by_remainder[: cap_chips - sum(chips.values())]:
        chips[index] += 1
    return [chips[index] * chip_cents if net > 0 else net for index, net in enumerate(nets)]


def due_payouts(settings: TableSettings, showdown: Showdown) -> list[Payout]:
    """What a showdown's own stakes and cards are due, whatever ranks and nets it states."""
    board = showdown.board
    hands = [
        FinalHand(
            player.bet_cents,
            player.bets_in_play,
            player.five_card_bonus_cents,
            player.three_card_bonus_cents,
            result.cards,
            rank(result.cards + board),
            player.progressive_cents,
        )
        for result, player in zip(showdown.results[:], showdown.grand_prix.players[:], strict=True)
    ]
    return pay_round(settings, hands)


def showdown_fault(settings: TableSettings, showdown: Showdown) -> str | None:
    """The first thing in a showdown that the table's limits and pay tables do not bear out."""
    try:
        return (
            _form_fault(settings, showdown)
            or _payout_fault(settings, showdown)
            or _claim_fault(settings, showdown)
        )
    except Refused as refused:
        return refused.message


def claim_fault(settings: TableSettings, showdown: Showdown) -> str | None:
    """As `showdown_fault`, but a wrong payout does not spoil a claim on the jackpot."""
    try:
        return _form_fault(settings, showdown) or _claim_fault(settings, showdown)
    except Refused as refused:
        return refused.message


def _form_fault(settings: TableSettings, showdown: Showdown) -> str | None:
    if settings.chip_cents <= 0:
        return "The table's settings have no chip"
    results, players = showdown.results[:], showdown.grand_prix.players[:]
    if [result.sitting for result in results] != [player.sitting for player in players]:
        return "The results and the bets name different sittings"
    if len(showdown.board) != 2 or any(len(result.cards) != 3 for result in results):
        return "A hand is three own cards and two common cards"
    for player in players:
        if not 1 <= player.bets_in_play <= BETS:
            return f"Sitting {player.sitting} has {player.bets_in_play} bets in play"
        bonuses = player.five_card_bonus_cents, player.three_card_bonus_cents
        check_bets(settings, player.bet_cents, *bonuses, player.progressive_cents)
    return None


def _payout_fault(settings: TableSettings, showdown: Showdown) -> str | None:
    house_cents = 0
    for result, due in zip(showdown.results[:], due_payouts(settings, showdown), strict=True):
        if (result.net_cents, result.held_cents) != (due.net_cents, due.held_cents):
            return f"Sitting {result.sitting} is due {_amounts(due)}, not {_amounts(result)}"
        house_cents -= due.net_cents + due.held_cents
    if showdown.house_cents != house_cents:
        stated = format_money(showdown.house_cents)
        return f"The house is due {format_money(house_cents)}, not {stated}"
    return None


def _claim_fault(settings: TableSettings, showdown: Showdown) -> str | None:
    is_offered = settings.grand_prix.HasField("progressive")
    due = progressive_claim(settings.jackpot_id, showdown) if is_offered else None
    if due != (showdown.jackpot if showdown.HasField("jackpot") else None):
        return "The bets and the hands do not bear out the claim on the jackpot"
    return None


def _amounts(paid: Payout | Showdown.Result) -> str:
    held = f" with {format_money(paid.held_cents)} held" if paid.held_cents else ""
    return format_money(paid.net_cents) + held
