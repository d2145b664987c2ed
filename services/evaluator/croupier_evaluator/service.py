"""The evaluator: ranks hands over gRPC, and keeps no state."""

import asyncio

from prometheus_client import Counter

from croupier.cards.batch import rank_packed
from croupier.cards.card import DECK, CardReason, format_cards, parse_cards
from croupier.cards.showdown import RankedHand, show_down
from croupier.refusals import Refused
from croupier.runtime.host import Host
from croupier.runtime.security.identity import Caller
from croupier.v1 import evaluator_pb2 as pb
from croupier.v1.cards_pb2 import HandCategory

MAX_PACKED_HANDS = 100_000
MAX_SHOWDOWN_HANDS = len(DECK)

HANDS_RANKED = Counter("croupier_hands_ranked", "Hands that the evaluator has ranked")


async def serve(host: Host) -> None:
    async with host.grpc({pb.DESCRIPTOR.services_by_name["EvaluatorService"]: Evaluator()}):
        host.set_ready(True)
        await asyncio.Future()


class Evaluator:
    async def Rank(self, request: pb.RankRequest, caller: Caller) -> pb.RankResponse:
        hand = RankedHand.of(_cards(request.cards))
        HANDS_RANKED.inc()
        return pb.RankResponse(hand=_message(hand))

    async def Showdown(self, request: pb.ShowdownRequest, caller: Caller) -> pb.ShowdownResponse:
        if len(request.hands) > MAX_SHOWDOWN_HANDS:
            raise Refused(CardReason.TOO_MANY_HANDS, f"the most is {MAX_SHOWDOWN_HANDS}")
        hands, winners = show_down([_cards(hand) for hand in request.hands], _cards(request.board))
        HANDS_RANKED.inc(len(hands))
        return pb.ShowdownResponse(hands=map(_message, hands), winners=winners)

    async def RankPacked(
        self, request: pb.RankPackedRequest, caller: Caller
    ) -> pb.RankPackedResponse:
        cards, size = request.cards, request.cards_per_hand
        if size and len(cards) // size > MAX_PACKED_HANDS:
            raise Refused(CardReason.TOO_MANY_HANDS, f"the most is {MAX_PACKED_HANDS}")
        ranks = rank_packed(cards, size)
        HANDS_RANKED.inc(len(ranks))
        return pb.RankPackedResponse(ranks=ranks.astype("<u2", copy=False).tobytes())


def _cards(cards: pb.Cards) -> bytes:
    return cards.packed or parse_cards(cards.text)


def _message(hand: RankedHand) -> pb.RankedHand:
    return pb.RankedHand(
        rank=hand.rank,
        category=HandCategory.ValueType(hand.category),
        best_five=hand.best_five,
        best_five_text=format_cards(hand.best_five),
        description=hand.description,
    )
