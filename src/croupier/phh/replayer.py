"""Plays a recorded hand again, on the betting and the pots that live tables use."""

from collections.abc import Callable
from typing import NamedTuple

from croupier.cards.card import CardReason, format_cards
from croupier.cards.ranking import rank
from croupier.games.holdem.betting import (
    BET,
    CALL,
    CHECK,
    FOLD,
    PREFLOP,
    RAISE,
    RIVER,
    Betting,
    Player,
)
from croupier.games.holdem.pots import Pot, make_pots, split
from croupier.phh.amounts import are_same, format_units
from croupier.phh.faults import Illegal, Unsupported, quote
from croupier.phh.notation import STEP_BY_ACTION, UNKNOWN, Step
from croupier.phh.record import Record
from croupier.plurals import counted
from croupier.refusals import Refused

# By the size of the board: what is dealt next, and how big the board is then.
_NEXT_CARDS = (*[("flop", 3)] * 3, ("turn", 4), ("river", 5))
_FLOP_CARDS, _BOARD_CARDS = 3, 5
# An unknown hand cannot beat a shown one. A mucked hand beats only those mucked before it.
_UNKNOWN_RANK, _FIRST_MUCKED_RANK = 0, -100
_UNKNOWN_CARD = bytes([UNKNOWN])

# A winner's place, and their share of one pot.
Prize = tuple[int, int]


class Payout(NamedTuple):
    stacks: list[int]
    prizes: list[Prize]
    # The place of the player who bet most, and the part of it that nobody called.
    bettor: int
    uncalled: int


class Replayer:
    """Plays one record's actions. A player's sitting is their place in it: p1 is 0."""

    def __init__(self, record: Record) -> None:
        count = len(record.starting_stacks)
        self.players = list(map(Player, range(count), record.starting_stacks))
        self.betting = Betting.new(record.stakes, self.players)
        self.hole_cards = [b""] * count
        self.undealt = 2 * count
        self.board = b""
        # After an all-in the rest of the board may be run again, from the cards that were bet on.
        self.earlier_boards: list[bytes] = []
        self.common_cards = 0
        self.posters: list[int] = []  # the places of those who made a live post
        self.is_seen = [False] * (UNKNOWN + 1)
        self.mucked: list[int] = []
        self.last_blind = self._post_forced_bets(record)

    def play(self, actions: list[str]) -> None:
        count = len(self.players)
        for number, action in enumerate(actions, 1):
            try:
                step = STEP_BY_ACTION[action]
                if step.place >= count:
                    raise Illegal(f"the hand has {count} players")
                _PLAYS[step.verb](self, step)
            except (Illegal, Refused) as fault:
                raise Illegal(f"action {number}, {quote(action)}: {_explain(fault)}") from None

    def awaited(self) -> str:
        """What must happen next, or nothing once the hand is over."""
        betting = self.betting
        if self.undealt:
            return "the hole cards are still to be dealt"
        if betting.turn is not None:
            return f"it is p{betting.place + 1}'s turn"
        if betting.live > 1 and len(self.board) < _BOARD_CARDS:
            return f"the {_NEXT_CARDS[len(self.board)][0]} is still to be dealt"
        return ""

    def is_at(self, stacks: list[int]) -> bool:
        """Whether these are the stacks before any pot is paid. An uncalled bet may be back."""
        behind = [player.stack_cents for player in self.players]
        if are_same(stacks, behind):
            return True
        if self.undealt or self.betting.turn:
            return False
        _, bettor, uncalled = make_pots(self.players, 1)
        behind[bettor.sitting] += uncalled
        return are_same(stacks, behind)

    def pay_out(self, chip: int) -> Payout:
        pots, bettor, uncalled = make_pots(self.players, chip)
        stacks = [player.stack_cents for player in self.players]
        stacks[bettor.sitting] += uncalled
        prizes = []
        for pot in pots:
            if self.earlier_boards:
                prizes += self._split_between_runs(pot, chip)
            else:
                prizes += split(pot, self._ranks(pot, self.board), chip)
        for place, share in prizes:
            stacks[place] += share
        return Payout(stacks, prizes, bettor.sitting, uncalled)

    def _split_between_runs(self, pot: Pot, chip: int) -> list[Prize]:
        """Each run plays for an equal part, and the first for the odd chips too."""
        boards = [*self.earlier_boards, self.board]
        part, odd = divmod(pot.amount_cents, chip * len(boards))
        prizes = []
        for board in boards:
            prizes += split(
                Pot(part * chip + odd, 0, pot.contenders), self._ranks(pot, board), chip
            )
            odd = 0
        return prizes

    def _post_forced_bets(self, record: Record) -> int:
        """Posts the antes and blinds, and gives the place of the blind who acts last."""
        betting = self.betting
        posters = self.players[::-1] if len(self.players) == 2 else self.players
        if any(record.antes):
            # Layered like bets, the part of an ante that nobody matches is not paid.
            post = betting.post_live if record.layered_antes else betting.post_dead
            most = sorted(record.antes)[-2 if record.layered_antes else -1]
            for player, ante in zip(posters, record.antes, strict=True):
                post(player, min(ante, most))
            betting.gather_bets()
        last_blind, biggest = -1, 0
        for position, blind in enumerate(record.blinds):
            if blind:
                player = posters[position]
                betting.post_live(player, abs(blind))
                if blind >= biggest:
                    last_blind, biggest = player.sitting, blind
                elif blind < 0:
                    self.posters.append(player.sitting)
        return last_blind

    def _deal_hole_cards(self, step: Step) -> None:
        place, cards = step.place, step.cards
        self.hole_cards[place] = held = self.hole_cards[place] + cards
        if len(held) > 2:
            raise Illegal("a player is dealt two cards")
        self._see(cards)
        self.undealt -= len(cards)
        if not self.undealt and cards:
            self.betting.open(self.last_blind)

    def _deal_board(self, step: Step) -> None:
        betting = self.betting
        if self.undealt or betting.live == 1:
            raise self._out_of_turn()
        if betting.turn:
            self._skip_betting(step)
        elif len(self.board) == _BOARD_CARDS:
            self._run_again(step)
        street, size = _NEXT_CARDS[len(self.board)]
        self.board += step.cards
        if len(self.board) > size:
            raise Illegal(f"the {street} makes a board of {counted(size, 'card')}")
        self._see(step.cards)
        if len(self.board) == size and betting.street < RIVER:
            betting.next_street()
            if betting.turn:
                self.common_cards = size

    def _skip_betting(self, step: Step) -> None:
        """Skips the betting before the flop in a bomb pot, and otherwise refuses an early board."""
        betting = self.betting
        if any(player.answered_cents >= 0 for player in self.players):
            raise self._out_of_turn()
        if len(self.board) == len(step.cards) == _FLOP_CARDS:
            raise Unsupported("the hand is played on two boards")
        is_owed = any(p.stack_cents and p.bet_cents < betting.bet_cents for p in self.players)
        if betting.street != PREFLOP or is_owed:
            raise self._out_of_turn()
        betting.turn = None

    def _run_again(self, step: Step) -> None:
        common = self.common_cards
        if common == _BOARD_CARDS or (not common and len(step.cards) < _FLOP_CARDS):
            raise self._out_of_turn()
        self.earlier_boards.append(self.board)
        self.board = self.board[:common]

    def _act(self, step: Step) -> None:
        betting, player, verb = self.betting, self.players[step.place], step.verb
        if player is not betting.turn:
            if verb == "cc" and not self.undealt and self._is_idle_check(player):
                return
            raise self._out_of_turn()
        if verb == "f":
            kind = FOLD
        elif verb == "cc":
            kind = CALL if player.bet_cents < betting.bet_cents else CHECK
        else:
            kind = RAISE if betting.bet_cents else BET
        betting.play(player, kind, betting.cost(player, kind, step.amount))

    def _is_idle_check(self, player: Player) -> bool:
        """A check that a history may record for a player who has no decision to make."""
        betting = self.betting
        if player.stack_cents:
            # Some rooms record one for a player who has only all-in opponents left.
            return betting.able == 1 < betting.live and not player.folded
        # It stands for the post that put the player all-in.
        return player.sitting in self.posters and player.answered_cents < 0 and not self.board

    def _show(self, step: Step) -> None:
        self._check_betting_is_over()
        if len(step.cards) > 2:
            raise Illegal("a player has two cards to show")
        dealt = self.hole_cards[step.place]
        known = dealt.replace(_UNKNOWN_CARD, b"")
        revealed = step.cards.translate(None, delete=known + _UNKNOWN_CARD)
        if len(known + revealed) > 2:
            raise Illegal(f"p{step.place + 1} was dealt {format_cards(known)}")
        self._see(revealed)
        self.hole_cards[step.place] = (known + revealed).ljust(2, _UNKNOWN_CARD)

    def _muck(self, step: Step) -> None:
        self._check_betting_is_over()
        if step.place not in self.mucked:
            self.mucked.append(step.place)

    def _check_betting_is_over(self) -> None:
        betting = self.betting
        if self.undealt or betting.turn or (betting.able > 1 and betting.street < RIVER):
            raise Illegal(f"hands are shown when the betting is over, and {self.awaited()}")

    def _see(self, cards: bytes) -> None:
        for card in cards:
            if self.is_seen[card]:
                raise Refused(CardReason.REPEATED_CARD, format_cards(bytes([card])))
            self.is_seen[card] = card != UNKNOWN

    def _out_of_turn(self) -> Illegal:
        return Illegal(f"out of turn: {self.awaited() or 'the betting is over'}")

    def _ranks(self, pot: Pot, board: bytes) -> dict[int, int]:
        if len(pot.contenders) == 1:
            return {}
        ranks = {player.sitting: self._rank(player.sitting, board) for player in pot.contenders}
        if max(ranks.values()) == _UNKNOWN_RANK and list(ranks.values()).count(_UNKNOWN_RANK) > 1:
            raise Unsupported("the cards that decide the pot are unknown")
        return ranks

    def _rank(self, place: int, board: bytes) -> int:
        if place in self.mucked:
            return _FIRST_MUCKED_RANK + self.mucked.index(place)
        cards = self.hole_cards[place] + board
        return _UNKNOWN_RANK if UNKNOWN in cards else rank(cards)


_PLAYS: dict[str, Callable[[Replayer, Step], None]] = {
    "dh": Replayer._deal_hole_cards,
    "db": Replayer._deal_board,
    "f": Replayer._act,
    "cc": Replayer._act,
    "cbr": Replayer._act,
    "sm": Replayer._show,
    "muck": Replayer._muck,
    "": lambda hand, comment: None,
}


def _explain(fault: Illegal | Refused) -> str:
    if isinstance(fault, Illegal):
        return str(fault)
    allowed = ""
    if "min_cents" in fault.metadata:
        least, most = (format_units(int(fault.metadata[key])) for key in ("min_cents", "max_cents"))
        allowed = f" (to {least})" if least == most else f" (from {least} to {most})"
    return f"{fault.message[0].lower()}{fault.message[1:]}{allowed} [{fault.reason}]"
