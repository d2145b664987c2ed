"""Hands for the analysis, from PHH files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from croupier.games.holdem.betting import FIXED_LIMIT
from croupier.phh.amounts import ONE
from croupier.phh.faults import Illegal, Unreadable, Unsupported
from croupier.phh.files import stream_hands
from croupier.phh.notation import BETTING_VERBS, STEP_BY_ACTION, UNKNOWN
from croupier.phh.record import Fields, Record, read_record
from croupier.phh.replay import replay_hand
from croupier.phh.replayer import Replayer
from croupier_auditor.collusion.hands import FOLDS, Act, Hand
from croupier_auditor.collusion.repeats import Repeats

_MOST_NAME_CHARS = 200


@dataclass
class PhhReader:
    """Leaves out a hand that it cannot use, and remembers why it did so first."""

    left_out: int = 0
    first_cause: str = ""
    repeated: int = 0
    # Whether any hand calls its players something other than p1, p2 and so on.
    has_names: bool = False

    def hands(self, paths: Sequence[Path], advance: Callable[[int], None]) -> Iterator[Hand]:
        with closing(Repeats()) as repeats:
            for file, path in enumerate(paths):
                try:
                    for hand, number in self._numbered(path, advance):
                        if len(paths) > 1 and repeats.is_repeat(hand, number, file):
                            self.repeated += 1
                        else:
                            yield hand
                except Unreadable as error:
                    raise Unreadable(f"{path}: {error}") from None

    def _numbered(
        self, path: Path, advance: Callable[[int], None]
    ) -> Iterator[tuple[Hand, object]]:
        source = str(path)
        for entry in stream_hands(path, advance):
            try:
                if entry.damage:
                    raise Illegal(entry.damage)
                hand = hand_of(entry.fields, source, entry.name)
            except (Illegal, Unsupported) as fault:
                self.left_out += 1
                where = f"{source}, hand {entry.name}" if entry.name else source
                self.first_cause = self.first_cause or f"{where}: {fault}"
                continue
            self.has_names = self.has_names or any(
                name != f"p{number}" for number, name in enumerate(hand.players, 1)
            )
            yield hand, entry.fields.get("hand")


def hand_of(fields: Fields, source: str, name: str) -> Hand:
    record = read_record(fields)
    players, replayer = _players(fields, len(record.starting_stacks)), Replayer(record)
    big_blind = record.stakes.small_bet_cents
    stacks = [(each.stack_cents + each.bet_cents) / big_blind for each in replayer.players]
    blinds = [each.bet_cents / big_blind for each in replayer.players]
    try:
        acts, is_open = _play(replayer, record.actions, big_blind)
    except Illegal as fault:
        # Only a replay of the whole hand names the action by its number.
        raise Illegal(replay_hand(fields).reason or str(fault)) from None
    if replayer.undealt or replayer.betting.turn:
        raise Illegal(f"the actions stop early: {replayer.awaited()}")
    cards = [b"" if UNKNOWN in each else each for each in replayer.hole_cards]
    board = replayer.earlier_boards[0] if replayer.earlier_boards else replayer.board
    if UNKNOWN in board:
        cards, is_open = [b""] * len(cards), False
    # A floor's own export names the table, where the hand can be replayed.
    table, number = fields.get("_table"), fields.get("hand")
    if isinstance(table, str) and isinstance(number, int):
        source, name = table, str(number)
    winners = () if is_open else _winners(record, replayer)
    is_fixed = record.stakes.limit == FIXED_LIMIT
    return Hand(
        source, name, players, is_fixed, stacks, blinds, acts, board, cards, is_open, winners
    )


def _players(fields: Fields, count: int) -> list[str]:
    players = fields.get("players")
    if not isinstance(players, list):
        raise Illegal("players: the hand must list who played it")
    if not all(isinstance(each, str) and 0 < len(each) <= _MOST_NAME_CHARS for each in players):
        raise Illegal(f"players: each must be a name of 1 to {_MOST_NAME_CHARS} characters")
    if len(players) != count or len(set(players)) != count:
        raise Illegal(f"players: must be {count} different names")
    return players


def _play(replayer: Replayer, actions: Iterable[str], big_blind: int) -> tuple[list[Act], bool]:
    """The betting, and whether every card was known from the deal."""
    acts, is_open, betting = [], True, replayer.betting
    for action in actions:
        turn, pot = betting.turn, betting.pot_cents
        replayer.play([action])
        step = STEP_BY_ACTION[action]
        if step.verb in BETTING_VERBS:
            # Some sites record a check for a player who has no decision.
            if turn and turn.sitting == step.place:
                cost = FOLDS if turn.folded else (betting.pot_cents - pot) / big_blind
                acts.append((betting.street, step.place, cost))
        elif step.verb == "dh" and UNKNOWN in step.cards:
            is_open = False
    if acts and acts[0][0]:
        raise Unsupported("a bomb pot has no betting before the flop")
    return acts, is_open


def _winners(record: Record, replayer: Replayer) -> list[int]:
    with suppress(Unsupported):
        if not replayer.awaited():
            return [place for place, _ in replayer.pay_out(ONE).prizes]
    if record.winnings:
        return [place for place, won in enumerate(record.winnings) if won]
    stacks = zip(record.starting_stacks, record.finishing_stacks or (), strict=False)
    return [place for place, (before, after) in enumerate(stacks) if after > before]
