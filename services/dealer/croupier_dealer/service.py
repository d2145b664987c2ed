"""Connects the dealer to Postgres, NATS, the wallet and the evaluator, and serves its calls."""

import struct
from collections.abc import Sequence
from functools import partial

from croupier.bus import NatsBus
from croupier.journal import Writer
from croupier.runtime.calendars import wait_for_zone
from croupier.runtime.host import Host
from croupier.runtime.wall_clock import now_ms
from croupier.seeds import load_tables, load_tournaments
from croupier.v1 import croupier_pb2, dealer_pb2, pit_pb2, tournament_service_pb2
from croupier.v1.buy_ins_pb2 import AnswerBuyInsRequest, AnswerBuyInsResponse
from croupier.v1.buy_ins_pb2_grpc import BuyInServiceStub
from croupier.v1.evaluator_pb2 import RankPackedRequest
from croupier.v1.evaluator_pb2_grpc import EvaluatorServiceStub
from croupier.v1.jackpot_pb2 import JackpotMeter
from croupier.v1.jackpot_service_pb2 import ListMetersRequest
from croupier.v1.jackpot_service_pb2_grpc import JackpotServiceStub
from croupier.v1.journal_pb2 import Citation
from croupier.v1.tournament_pb2 import TournamentSettings
from croupier_dealer.dependencies import Dependencies
from croupier_dealer.engine.log_ownership import LogOwner
from croupier_dealer.publishing.relay import Relay
from croupier_dealer.rpc.croupier_servicer import CroupierServicer
from croupier_dealer.rpc.dealer_servicer import DealerServicer
from croupier_dealer.rpc.pit_servicer import PitServicer
from croupier_dealer.rpc.tournament_servicer import TournamentServicer
from croupier_dealer.storage.snapshots import Snapshots


async def serve(host: Host) -> None:
    dealer = LogOwner(_build_dependencies(host, await _tournament_seeds(host)), host.set_ready)
    servicers = {
        dealer_pb2.DESCRIPTOR.services_by_name["DealerService"]: DealerServicer(
            dealer, host.tokens, host.rates
        ),
        pit_pb2.DESCRIPTOR.services_by_name["PitService"]: PitServicer(dealer, host.tokens),
        croupier_pb2.DESCRIPTOR.services_by_name["CroupierService"]: CroupierServicer(
            dealer, host.tokens
        ),
        tournament_service_pb2.DESCRIPTOR.services_by_name["TournamentService"]: (
            TournamentServicer(dealer, host.tokens)
        ),
    }
    async with host.grpc(servicers):
        await dealer.run()


async def _tournament_seeds(host: Host) -> dict[str, TournamentSettings]:
    if not (folder := host.settings.seeds):
        return {}
    load = partial(load_tournaments, folder, demo=host.settings.demo)
    # Only a start time needs the floor's zone, so without one the dealer waits for no wallet.
    seeds = load("UTC", now_ms())
    if any(each.starts_ms for each in seeds.values()):
        return load(await wait_for_zone(host.journal), now_ms())
    return seeds


def _build_dependencies(
    host: Host, tournament_seeds: dict[str, TournamentSettings]
) -> Dependencies:
    settings = host.settings
    evaluator = EvaluatorServiceStub(host.channel("evaluator"))
    wallet = BuyInServiceStub(host.channel("wallet"))
    jackpots = JackpotServiceStub(host.channel("wallet"))

    async def rank_packed(cards: bytes, cards_per_hand: int) -> Sequence[int]:
        request = RankPackedRequest(cards=cards, cards_per_hand=cards_per_hand)
        ranks = (await evaluator.RankPacked(request)).ranks
        return struct.unpack(f"<{len(cards) // cards_per_hand}H", ranks)

    async def answer_buy_ins(requests: list[Citation]) -> Sequence[AnswerBuyInsResponse.Answer]:
        return (await wallet.AnswerBuyIns(AnswerBuyInsRequest(requests=requests))).answers

    async def list_meters() -> Sequence[JackpotMeter]:
        return (await jackpots.ListMeters(ListMetersRequest())).meters

    bus = NatsBus(settings.nats_url, settings.nats_replicas, settings.nats_retention_days)
    return Dependencies(
        journal=host.journal,
        connect_writer=partial(Writer.connect, settings.postgres_dsn, host.keys, host.address),
        snapshots=Snapshots(host.journal, host.keys),
        relay=Relay(host.journal, bus),
        control=host.control,
        dealer_seal=host.keys.dealer_seal(),
        auditor_seal=host.keys.auditor_seal(),
        rank_packed=rank_packed,
        answer_buy_ins=answer_buy_ins,
        list_meters=list_meters,
        seeds=load_tables(settings.seeds, demo=settings.demo) if settings.seeds else {},
        tournament_seeds=tournament_seeds,
    )
