import random

import pytest
from prometheus_client import REGISTRY

from croupier.cards.card import DECK, CardReason, parse_cards
from croupier.cards.ranking import Category, rank
from croupier.client.evaluator import Evaluator
from croupier.refusals import CallReason, Refused
from croupier.v1.access_pb2 import ROLE_PLAYER, ROLE_SERVICE
from croupier.v1.evaluator_pb2 import RankPackedRequest
from croupier.v1.evaluator_pb2_grpc import EvaluatorServiceStub


@pytest.fixture
async def evaluator(services):
    await services.start("evaluator")
    return Evaluator(services.connect("evaluator", services.token(ROLE_PLAYER)))


def hands_ranked():
    return REGISTRY.get_sample_value("croupier_hands_ranked_total")


async def test_a_hand_is_ranked_from_text_or_bytes(evaluator):
    typed = "K♠ kd 10h 4c 4d 2s 3s"
    hand = await evaluator.rank(typed)

    assert hand == await evaluator.rank(parse_cards(typed))
    assert hand.rank == rank(parse_cards(typed))
    assert hand[1:] == (Category.TWO_PAIR, parse_cards("KsKd4d4cTh"), "two pair, kings and fours")


async def test_a_showdown_names_all_its_winners(evaluator):
    showdown = await evaluator.showdown(["7s 5c", "Ks 6c", "7h 5d"], board="4d 8s 4h 7d 8c")

    assert showdown.winners == [0, 2]
    assert showdown.hands[0].rank > showdown.hands[1].rank


async def test_packed_hands_come_back_in_order_and_are_counted(evaluator):
    draw = random.Random(1).sample
    for count, size in [(0, 7), (2, 5), (100, 6), (20_000, 7)]:
        hands, before = [bytes(draw(DECK, size)) for _ in range(count)], hands_ranked()
        assert list(await evaluator.rank_packed(b"".join(hands), size)) == list(map(rank, hands))
        assert hands_ranked() == before + count


async def test_a_bad_request_gets_a_named_refusal(evaluator):
    before = hands_ranked()
    board = "2c 3d 9h Js Kc"
    for reason, call, *arguments in [
        (CardReason.REPEATED_CARD, evaluator.rank, "As As Kd Qc 2h"),
        (CardReason.REPEATED_CARD, evaluator.showdown, ["As Ad", "As Qd"], board),
        (CardReason.REPEATED_CARD, evaluator.showdown, ["As Ad", "Kc Qd"], board),
        (CardReason.REPEATED_CARD, evaluator.rank_packed, DECK[:7] * 500 + bytes(7), 7),
        (CardReason.BAD_CARD, evaluator.rank, "As Ks Qs Js 1s"),
        (CardReason.BAD_CARD, evaluator.rank, DECK[:4] + b"\x34"),
        (CardReason.WRONG_CARD_COUNT, evaluator.rank, ""),
        (CardReason.WRONG_CARD_COUNT, evaluator.showdown, [], board),
        (CardReason.WRONG_CARD_COUNT, evaluator.showdown, ["As Ad Ah"], board),
        (CardReason.WRONG_CARD_COUNT, evaluator.rank_packed, DECK[:8], 7),
        (CardReason.WRONG_CARD_COUNT, evaluator.rank_packed, DECK[:7], 0),
        (CardReason.TOO_MANY_HANDS, evaluator.showdown, [""] * 1_000, board),
        (CardReason.TOO_MANY_HANDS, evaluator.rank_packed, DECK[:5] * 100_001, 5),
        (CallReason.MESSAGE_TOO_LARGE, evaluator.rank_packed, DECK[:7] * 200_000, 7),
    ]:
        with pytest.raises(Refused) as refused:
            await call(*arguments)
        assert refused.value.reason == reason
    assert hands_ranked() == before


async def test_players_and_staff_may_call_and_nobody_without_a_token(services):
    await services.start("evaluator")
    for role in range(ROLE_PLAYER, ROLE_SERVICE):
        evaluator = Evaluator(services.connect("evaluator", services.token(role)))
        assert (await evaluator.rank("AsKsQsJsTs")).category == Category.ROYAL_FLUSH
    with pytest.raises(Refused) as refused:
        await Evaluator(services.connect("evaluator")).rank("AsKsQsJsTs")
    assert refused.value.reason == CallReason.NO_TOKEN


async def test_a_service_gets_little_endian_ranks(services):
    host = await services.start("evaluator")
    request = RankPackedRequest(cards=parse_cards("AsKsQsJsTs 7s5d4c3c2c"), cards_per_hand=5)
    response = await EvaluatorServiceStub(host.channel("evaluator")).RankPacked(request)
    assert response.ranks == (7462).to_bytes(2, "little") + b"\x01\x00"
