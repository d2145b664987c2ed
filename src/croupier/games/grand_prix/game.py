"""Grand Prix as a table sees it. One round leaves nothing to the next."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from croupier.games.game import Hand, Sitting, Starter
from croupier.games.grand_prix.bets import BETS
from croupier.games.grand_prix.payouts import claim_fault, showdown_fault
from croupier.games.grand_prix.physical import PhysicalRound
from croupier.games.grand_prix.round import Round, action_behind
from croupier.games.grand_prix.settings import check_grand_prix
from croupier.v1.action_pb2 import ACTION_KIND_LET_IT_RIDE, ACTION_KIND_WITHDRAW, Action
from croupier.v1.events_pb2 import HandStarted, Showdown, TableEvent
from croupier.v1.physical_pb2 import CARD_SOURCE_KEYED
from croupier.v1.table_pb2 import TableSettings


@dataclass(slots=True)
class GrandPrix:
    # 2: events say that the dealer takes three cards and sets one aside.
    rules_version: ClassVar[int] = 2
    reveals_secret: ClassVar[bool] = True
    return_rule_ms: ClassVar[int] = 0
    is_banked: ClassVar[bool] = True
    house_account: ClassVar[str] = "house:grand-prix"
    holds_wins: ClassVar[bool] = True
    plain_actions: ClassVar[frozenset[bytes]] = frozenset(
        Action(kind=kind, bet=bet).SerializeToString()
        for kind in (ACTION_KIND_WITHDRAW, ACTION_KIND_LET_IT_RIDE)
        for bet in (1, 2)
    )

    def check(self, settings: TableSettings) -> None:
        check_grand_prix(settings)

    def least_stack_cents(self, settings: TableSettings) -> int:
        return BETS * settings.grand_prix.min_bet_cents

    def plan(self, settings: TableSettings, seated: Sequence[Sitting]) -> TableEvent | None:
        event = TableEvent()
        players = event.hand_started.grand_prix.players
        for sitting in seated:
            if sitting.ready:
                player = players.add()
                player.sitting, player.seat = sitting.id, sitting.seat
                player.stack_cents = sitting.stack_cents
        return event if players else None

    def begin(self, event: TableEvent) -> Hand:
        started = event.hand_started
        stacks = {player.sitting: player.stack_cents for player in started.grand_prix.players[:]}
        terms = started.settings, started.commitment, started.shuffle_version, started.rules_version
        played = Round(*terms, stacks, event.version, list(stacks))
        if not (source := started.settings.cards):
            return played
        seats = {player.sitting: player.seat for player in started.grand_prix.players}
        return PhysicalRound(played, source == CARD_SOURCE_KEYED, seats, event.version)

    def finish(self, hand: Hand) -> None:
        """There is nothing to remember."""

    def misdealt(self, hand: Hand) -> None:
        """Every bet returns, and the next round is a new one."""

    def owes_blind(self, sitting: int, hand: Hand | None, rules_version: int) -> bool:
        return False

    def action_behind(self, event: TableEvent, opening: TableEvent) -> Action:
        return action_behind(event, opening.hand_started.commitment)

    def base_stake_cents(self, settings: TableSettings) -> int:
        return settings.grand_prix.min_bet_cents

    def starters(self, started: HandStarted) -> Sequence[Starter]:
        return started.grand_prix.players

    def stakers(self, events: Iterable[TableEvent]) -> list[int]:
        return [event.sitting for event in events if event.HasField("bets_placed")]

    def staked_cents(self, showdown: Showdown) -> int:
        return sum(
            each.bet_cents * each.bets_in_play
            + each.five_card_bonus_cents
            + each.three_card_bonus_cents
            + each.progressive_cents
            for each in showdown.grand_prix.players
        )

    def showdown_fault(self, settings: TableSettings, showdown: Showdown) -> str | None:
        return showdown_fault(settings, showdown)

    def claim_fault(self, settings: TableSettings, showdown: Showdown) -> str | None:
        return claim_fault(settings, showdown)
