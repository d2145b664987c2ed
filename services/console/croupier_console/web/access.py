"""Who may open a page: whoever may make the gRPC call behind it, as the contract states."""

from functools import cache
from typing import Any

from croupier.runtime.security.identity import Caller
from croupier.v1 import (
    access_pb2,
    auditor_pb2,
    cage_pb2,
    collusion_pb2,
    croupier_pb2,
    dealer_pb2,
    drawers_pb2,
    identity_pb2,
    jackpot_service_pb2,
    pit_pb2,
    players_pb2,
    reopening_pb2,
    reversals_pb2,
    review_pb2,
    tournament_service_pb2,
    wallet_pb2,
)

_CONTRACTS = (
    auditor_pb2,
    cage_pb2,
    collusion_pb2,
    croupier_pb2,
    dealer_pb2,
    drawers_pb2,
    identity_pb2,
    jackpot_service_pb2,
    pit_pb2,
    players_pb2,
    reopening_pb2,
    reversals_pb2,
    review_pb2,
    tournament_service_pb2,
    wallet_pb2,
)
_CALLS = {
    method.name: method
    for contract in _CONTRACTS
    for service in contract.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


def may(caller: Caller, call: str) -> bool:
    return caller.role in roles_for(call)


@cache
def roles_for(call: str) -> frozenset[int]:
    extensions: Any = _CALLS[call].GetOptions().Extensions
    return frozenset(extensions[access_pb2.access].roles)
