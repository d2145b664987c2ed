"""A player's own check that a round was dealt from the deck that the dealer committed to."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeVar

from croupier.cards.card import format_cards, parse_cards
from croupier.cards.ranking import rank
from croupier.cards.shuffle import SECRET_BYTES, SHUFFLE_VERSION, SHUFFLES, commitment
from croupier.enum_words import enum_word
from croupier.games.grand_prix import deal
from croupier.games.grand_prix.pay_table import Line, line_of
from croupier.games.grand_prix.reasons import GrandPrixReason
from croupier.games.grand_prix.settings import MAX_SEATS
from croupier.refusals import Refused
from croupier.v1.events_pb2 import Showdown, TableEvent
from croupier.v1.jackpot_pb2 import JackpotMeter, JackpotPrizeKind

MAX_RECEIPT_CHARACTERS = 8_192

_Value = TypeVar("_Value")


class ProgressiveOutcome(NamedTuple):
    """One seat's progressive bet."""

    stake_cents: int
    # The fixed prize and any envy, which the table pays at once.
    paid_cents: int = 0
    # "royal_flush" or "straight_flush", if the hand won from the meter.
    meter_won_with: str = ""
    # The prize from the meter. The ledger works it out after the round, so until then it is 0.
    meter_prize_cents: int = 0


@dataclass(frozen=True, slots=True)
class DealReceipt:
    table_id: str
    hand: int
    commitment: bytes
    secret: bytes
    # Of those who bet, in the order of the deal.
    seats: tuple[int, ...]
    entropy: tuple[bytes, ...]
    # What was seen: the cards of any of the seats, and the common cards that were turned up.
    cards: Mapping[int, bytes]
    board: bytes
    shuffle_version: int = SHUFFLE_VERSION
    # By seat.
    progressive: Mapping[int, ProgressiveOutcome] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.shuffle_version not in SHUFFLES:
            raise _bad(f"shuffle_version {self.shuffle_version} is not known")
        if not len(self.entropy) == len(self.seats) == len(set(self.seats)) <= MAX_SEATS:
            raise _bad(f"seats must be up to {MAX_SEATS} different ones, each with its entropy")
        if len(self.secret) != SECRET_BYTES:
            raise _bad(f"secret must be {SECRET_BYTES} bytes")

    @classmethod
    def from_events(cls, events: Iterable[TableEvent]) -> Self:
        """From one round's public events, from its start to its showdown or void."""
        in_round = [event for event in events if event.hand]
        if not in_round or not in_round[0].hand_started.HasField("grand_prix"):
            raise _bad("the events do not begin with the start of a Grand Prix round")
        first, last = in_round[0], in_round[-1]
        secret = last.showdown.secret or last.hand_voided.secret
        if not secret or last.hand != first.hand:
            raise _bad("the events do not end with that round's showdown or void")
        board = b"".join(event.cards_dealt.board_cards for event in in_round)
        if last.HasField("showdown") and last.showdown.board != board:
            raise _bad("the showdown's common cards are not those that were turned up")
        started = first.hand_started
        seats = {player.sitting: player.seat for player in started.grand_prix.players}
        added = {e.sitting: e.bets_placed.entropy for e in in_round if e.HasField("bets_placed")}
        return cls(
            table_id=first.table_id,
            hand=first.hand,
            commitment=started.commitment,
            secret=secret,
            seats=tuple(seat for sitting, seat in seats.items() if sitting in added),
            entropy=tuple(added[sitting] for sitting in seats if sitting in added),
            cards={seats.get(result.sitting, 0): result.cards for result in last.showdown.results},
            board=board,
            shuffle_version=started.shuffle_version,
            progressive=_progressive_bets(last.showdown, seats),
        )

    def with_meter_prizes(self, prizes_cents: Mapping[int, int]) -> Self:
        """`prizes_cents` is by seat."""
        bets = {
            seat: bet._replace(meter_prize_cents=prizes_cents.get(seat, bet.meter_prize_cents))
            for seat, bet in self.progressive.items()
        }
        return replace(self, progressive=bets)

    def to_json(self) -> str:
        fields = {
            "table_id": self.table_id,
            "hand": self.hand,
            "shuffle_version": self.shuffle_version,
            "commitment": self.commitment.hex(),
            "secret": self.secret.hex(),
            "seats": self.seats,
            "entropy": [part.hex() for part in self.entropy],
            "cards": {seat: format_cards(cards) for seat, cards in self.cards.items()},
            "board": format_cards(self.board),
        }
        if self.progressive:
            fields["progressive"] = {seat: bet._asdict() for seat, bet in self.progressive.items()}
        return json.dumps(fields, indent=2)

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = {"table_id": "", "hand": 0, "shuffle_version": 1, "progressive": {}}
        fields |= _object(text)

        def read(key: str, form: str, reader: Callable[[Any], _Value]) -> _Value:
            try:
                return reader(fields[key])
            except (KeyError, ValueError, TypeError, AttributeError, OverflowError, Refused):
                raise _bad(f"{key} must be {form}") from None

        return cls(
            table_id=read("table_id", "a text", str.strip),
            hand=read("hand", "a number", int),
            commitment=read("commitment", "hexadecimal", bytes.fromhex),
            secret=read("secret", "hexadecimal", bytes.fromhex),
            seats=read("seats", "a list of numbers", lambda seats: tuple(map(int, seats))),
            entropy=read("entropy", "a list in hexadecimal", _entropy_list),
            cards=read("cards", 'by seat, such as {"1": "As Kd 2c"}', _cards_by_seat),
            board=read("board", 'cards such as "As Kd"', parse_cards),
            shuffle_version=read("shuffle_version", "a number", int),
            progressive=read("progressive", "the bets by seat", _progressive_by_seat),
        )


class DealCheck(NamedTuple):
    """What is wrong, and the deal that the secret and the entropy give."""

    faults: list[str]
    hands: dict[int, bytes]
    set_aside: bytes
    board: bytes

    @property
    def fair(self) -> bool:
        return not self.faults


def check_deal(receipt: DealReceipt, own_entropy: bytes = b"") -> DealCheck:
    """Give `own_entropy` to be sure that the dealer could not have known the deck in advance."""
    players = len(receipt.seats)
    shuffle = SHUFFLES[receipt.shuffle_version]
    deck = shuffle(receipt.secret, receipt.entropy, deal.cards_needed(players))
    hands = {seat: deal.hand_at(deck, place) for place, seat in enumerate(receipt.seats)}
    board = deal.common_cards(deck, players)
    faults = []
    if commitment(receipt.secret) != receipt.commitment:
        faults.append("The secret is not the one that the dealer committed to")
    if own_entropy and own_entropy not in receipt.entropy:
        faults.append("The player's own entropy is not in the shuffle")
    for seat, seen in receipt.cards.items():
        if sorted(seen) != sorted(due := hands.get(seat, b"")):
            faults.append(_wrong_cards(f"Seat {seat}", seen, due))
    for seat, bet in receipt.progressive.items():
        line = line_of(rank(hands[seat] + board)) if seat in hands else Line.NOTHING
        due_with = line.name.lower() if line <= Line.STRAIGHT_FLUSH else ""
        if bet.meter_won_with != due_with:
            prize = f"the prize for a {due_with.replace('_', ' ')}" if due_with else "nothing"
            faults.append(f"Seat {seat}'s progressive bet is due {prize} from the meter")
    if not board.startswith(receipt.board):
        faults.append(_wrong_cards("The board", receipt.board, board))
    return DealCheck(faults, hands, deal.set_aside(deck, players), board)


def announced_prizes(meter: JackpotMeter, first: TableEvent) -> dict[int, int]:
    """By seat, the prizes that a meter announces for the round which `first` starts."""
    seats = {player.sitting: player.seat for player in first.hand_started.grand_prix.players}
    return {
        seats.get(prize.sitting, 0): prize.amount_cents
        for win in meter.wins
        if (win.table_id, win.hand) == (first.table_id, first.hand)
        for prize in win.prizes
    }


def _progressive_bets(
    showdown: Showdown, seats: Mapping[int, int]
) -> dict[int, ProgressiveOutcome]:
    hits = {hit.sitting: enum_word(JackpotPrizeKind, hit.kind) for hit in showdown.jackpot.hits}
    return {
        seats.get(player.sitting, 0): ProgressiveOutcome(
            player.progressive_cents,
            player.progressive_cents + player.progressive_net_cents,
            hits.get(player.sitting, ""),
        )
        for player in showdown.grand_prix.players
        if player.progressive_cents
    }


def _progressive_by_seat(bets: dict[str, dict[str, Any]]) -> dict[int, ProgressiveOutcome]:
    return {
        int(seat): ProgressiveOutcome(
            int(bet["stake_cents"]),
            int(bet["paid_cents"]),
            bet["meter_won_with"].strip(),
            int(bet["meter_prize_cents"]),
        )
        for seat, bet in bets.items()
    }


def _wrong_cards(who: str, seen: bytes, due: bytes) -> str:
    return f"{who} had {format_cards(seen)}, but the deck gives {format_cards(due) or 'none'}"


def _object(text: str) -> dict[str, Any]:
    if len(text) > MAX_RECEIPT_CHARACTERS:
        raise _bad(f"a receipt has at most {MAX_RECEIPT_CHARACTERS:,} characters")
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _bad(f"the receipt is not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        raise _bad("a receipt is a JSON object")
    return fields


def _entropy_list(parts: list[str]) -> tuple[bytes, ...]:
    return tuple(map(bytes.fromhex, parts))


def _cards_by_seat(cards: dict[str, str]) -> dict[int, bytes]:
    return {int(seat): parse_cards(text) for seat, text in cards.items()}


def _bad(cause: str) -> Refused:
    return Refused(GrandPrixReason.BAD_RECEIPT, cause)
