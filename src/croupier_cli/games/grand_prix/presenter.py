"""How Grand Prix is drawn and played in a text terminal. See `Presenter` for each member."""

import re
from random import Random
from types import MappingProxyType
from typing import TYPE_CHECKING

from croupier.client import actions
from croupier.client.stakes import Game
from croupier.money import format_money, parse_money
from croupier.v1 import action_pb2 as pb
from croupier.v1.action_pb2 import Action, LegalAction, Turn
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED
from croupier.v1.table_pb2 import SittingView, TableSettings, TableView
from croupier_cli.games.amounts import amount_within, span
from croupier_cli.games.presenter import PlayerRow
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.client.seat import Seat

_BONUS = re.compile(r"\b(five|three|prog(?:ressive)?|jackpot)\b(?:[ -]card)?(?: bonus)?")
_SIDE_BETS = {"five": "five-card bonus", "three": "three-card bonus", "prog": "progressive bet"}


class GrandPrixPresenter:
    game = Game.GRAND_PRIX
    title = "Poker Grand Prix"
    bets_heading = "Bets"
    spellings = MappingProxyType(
        {
            "ride": "ride|let it ride|stay",
            "withdraw": "w|withdraw|pull|take (?:it )?back",
            "pass": "p|pass",
        }
    )
    help = (
        ("bet 5", "three bets of 5 each; add `five` or `three 2` for a bonus bet"),
        ("bet 5 progressive", "or `bet 5 prog`: the same, with the jackpot's side bet"),
        ("pass", "skip this round"),
        ("ride, withdraw", "or r, w: leave the bet in play, or take it back"),
    )

    def lobby_order(self, settings: TableSettings) -> tuple[int, int]:
        return 1, 0

    def hand_summary(self, view: TableView) -> str:
        return ""

    def player_row(self, view: TableView, sitting: SittingView) -> PlayerRow:
        for player in view.grand_prix.players:
            if player.sitting == sitting.sitting:
                bets = (format_money(cents) if cents else "-" for cents in player.bets_cents)
                bonus_cents = player.five_card_bonus_cents + player.three_card_bonus_cents
                side_bets = {"bonus": bonus_cents, "prog": player.progressive_cents}
                return PlayerRow(
                    bets=" ".join(bets),
                    face_down=3 * view.grand_prix.bets_closed,
                    notes=[f"{name} {format_money(n)}" for name, n in side_bets.items() if n],
                    in_hand=True,
                )
        return PlayerRow()

    def offer(self, legal: LegalAction, settings: TableSettings) -> str | None:
        match legal.kind:
            case pb.ACTION_KIND_PLACE_BETS:
                return f"bet {span(legal.min_cents, legal.max_cents)}{_bonus_offer(settings)}"
            case pb.ACTION_KIND_LET_IT_RIDE:
                return f"ride (bet {legal.bet} stays)"
            case pb.ACTION_KIND_WITHDRAW:
                return f"withdraw (bet {legal.bet} comes back)"
        return None

    def action(
        self, move: str, rest: str, turn: Turn, settings: TableSettings, commitment: bytes
    ) -> Action | None:
        if bets := actions.legal(turn, pb.ACTION_KIND_PLACE_BETS):
            return _opening_move(move, rest, bets, settings, commitment)
        if ride := actions.legal(turn, pb.ACTION_KIND_LET_IT_RIDE):
            return _riding_move(move, rest, ride.bet)
        return None

    async def leave(self, seat: "Seat") -> None:
        """Plays the round out at once with best play. The table would wait for each clock."""
        from croupier.client.bots.grand_prix import GrandPrixPlay

        if seat.table.settings.cards == CARD_SOURCE_KEYED:
            # Nobody here knows the cards, so the table withdraws what it can.
            await seat.ask_to_leave(finish_hand=False)
            return
        await seat.ask_to_leave(finish_hand=True)
        best = GrandPrixPlay(seat, Random())
        seat.on_turn(lambda turn: seat.send(turn, best.choose(turn), lambda _: None))


def _bonus_offer(settings: TableSettings) -> str:
    rules, three = settings.grand_prix, settings.grand_prix.three_card_bonus
    offer = " [five]" * rules.HasField("five_card_bonus")
    if rules.HasField("three_card_bonus"):
        offer += f" [three {span(three.min_bet_cents, three.max_bet_cents)}]"
    return offer + " [progressive]" * rules.HasField("progressive")


def _opening_move(
    move: str, rest: str, bets: LegalAction, settings: TableSettings, commitment: bytes
) -> Action | None:
    if move in ("pass", "fold"):
        return actions.PASS
    if move != "bet":
        return None
    amount, *bonuses = map(str.strip, _BONUS.split(rest))
    rules = settings.grand_prix
    usual_cents = {
        "five": rules.five_card_bonus.stake_cents,
        "three": rules.three_card_bonus.min_bet_cents,
        "prog": rules.progressive.stake_cents,
    }
    cents = dict.fromkeys(usual_cents, 0)
    for word, typed in zip(bonuses[::2], bonuses[1::2], strict=True):
        bonus = word if word in _SIDE_BETS else "prog"
        if not usual_cents[bonus]:
            raise UsageError(f"This table has no {_SIDE_BETS[bonus]}")
        cents[bonus] = parse_money(typed) if typed else usual_cents[bonus]
    return actions.place_bets(
        amount_within(amount, bets),
        commitment,
        five_card_bonus_cents=cents["five"],
        three_card_bonus_cents=cents["three"],
        progressive_cents=cents["prog"],
    )


def _riding_move(move: str, rest: str, open_bet: int) -> Action | None:
    if move not in ("r", "ride", "withdraw"):
        return None
    if rest.removeprefix("bet").strip() not in ("", str(open_bet)):
        raise UsageError(f"Only bet {open_bet} can ride or come back now. Bet 3 always stays")
    return actions.withdraw(open_bet) if move == "withdraw" else actions.let_it_ride(open_bet)
