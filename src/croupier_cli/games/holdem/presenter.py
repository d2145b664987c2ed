"""How Hold'em is drawn and played in a text terminal. See `Presenter` for each member."""

from types import MappingProxyType
from typing import TYPE_CHECKING

from croupier.client import actions
from croupier.client.stakes import Game
from croupier.tournaments.chips import amounts_at
from croupier.v1 import action_pb2 as pb
from croupier.v1.action_pb2 import Action, LegalAction, Turn
from croupier.v1.table_pb2 import SittingView, TableSettings, TableView
from croupier_cli.games.amounts import amount_within, span
from croupier_cli.games.presenter import PlayerRow
from croupier_ops.errors import UsageError

if TYPE_CHECKING:
    from croupier.client.seat import Seat

_WAGERS = (pb.ACTION_KIND_BET, pb.ACTION_KIND_RAISE)


class HoldemPresenter:
    game = Game.HOLDEM
    title = "Texas Hold'em"
    bets_heading = "Bet"
    spellings = MappingProxyType(
        {
            "check": "k|x|check",
            "call": "c|call",
            "all_in": "a|all[ -]?in|shove",
            "show": "show",
            "muck": "muck",
        }
    )
    help = (
        ("fold, check, call", "or f, k, c"),
        ("bet 5, raise 12", "a raise names your total; also min, max and all-in"),
        ("show", "show your cards of the last hand"),
        ("show, muck", "at a showdown where the croupier keys in the cards"),
    )

    def lobby_order(self, settings: TableSettings) -> tuple[int, int]:
        return 0, settings.holdem.limit

    def hand_summary(self, view: TableView) -> str:
        return f"Pot {amounts_at(view.settings).format(view.holdem.pot_cents)}"

    def player_row(self, view: TableView, sitting: SittingView) -> PlayerRow:
        amount = amounts_at(view.settings).format
        notes = ["button"] * (view.holdem.button_seat == sitting.seat)
        for player in view.holdem.players:
            if player.sitting == sitting.sitting:
                return PlayerRow(
                    bets=amount(player.bet_cents) if player.bet_cents else "",
                    shown_cards=player.shown_cards,
                    face_down=0 if player.folded else 2,
                    notes=notes + ["folded"] * player.folded + ["all-in"] * player.all_in,
                    in_hand=True,
                    dimmed=player.folded,
                )
        return PlayerRow(notes=notes)

    def offer(self, legal: LegalAction, settings: TableSettings) -> str | None:
        amounts = span(legal.min_cents, legal.max_cents, amounts_at(settings))
        all_in = " | all-in" * legal.all_in
        match legal.kind:
            case pb.ACTION_KIND_CALL:
                return f"call {amounts}" + " (all-in)" * legal.all_in
            case pb.ACTION_KIND_BET:
                return f"bet {amounts}{all_in}"
            case pb.ACTION_KIND_RAISE:
                return f"raise {amounts}{all_in}"
        return None

    def action(
        self, move: str, rest: str, turn: Turn, settings: TableSettings, commitment: bytes
    ) -> Action | None:
        call, wager = actions.legal(turn, pb.ACTION_KIND_CALL), actions.legal(turn, *_WAGERS)
        amounts = amounts_at(settings)
        if actions.legal(turn, pb.ACTION_KIND_SHOW):
            return {"show": actions.SHOW, "muck": actions.MUCK, "fold": actions.MUCK}.get(move)
        match move:
            case "fold":
                return actions.FOLD
            case "check" | "call" if not call:
                return actions.CHECK
            case "call" if call:
                if rest and amounts.parse(rest) != call.min_cents:
                    raise UsageError(f"A call costs {amounts.format(call.min_cents)}, not {rest}")
                return actions.CALL
            case "all_in" if wager and wager.all_in:
                return Action(kind=wager.kind, amount_cents=wager.max_cents)
            case "all_in" if call and call.all_in:
                return actions.CALL
            case "bet" | "r" if wager:
                return Action(kind=wager.kind, amount_cents=amount_within(rest, wager, amounts))
        return None

    async def leave(self, seat: "Seat") -> None:
        await seat.ask_to_leave(finish_hand=False)
