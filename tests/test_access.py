"""Every call in the protos, under every role and with no token, on a running floor.

The request is one that cannot be parsed. A caller who is admitted is told so, and nothing changes.
"""

import asyncio
import pkgutil
from contextlib import AsyncExitStack
from importlib import import_module

import pytest
from grpc_health.v1.health_pb2 import HealthListRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

import croupier.v1
from croupier.refusals import CallReason, Refused
from croupier.services import SERVICES
from croupier.v1.access_pb2 import ROLE_CASHIER, ROLE_SERVICE, ROLE_UNSPECIFIED, Role, access

UNPARSABLE = b"\xff\xff"
ADMITTED = CallReason.BAD_FIELD
BEARERS_ROLES = set(Role.values()) - {ROLE_SERVICE, ROLE_UNSPECIFIED}

PROTO_SERVICES = [
    service
    for module in pkgutil.iter_modules(croupier.v1.__path__)
    if module.name.endswith("_pb2")
    for service in import_module(f"croupier.v1.{module.name}").DESCRIPTOR.services_by_name.values()
]
METHODS = [method for service in PROTO_SERVICES for method in service.methods]


def access_of(method):
    return method.GetOptions().Extensions[access]


@pytest.fixture(scope="module")
def tokens(floor):
    """By the bearer's name."""
    by_role = {Role.Name(role): floor.token(role) for role in BEARERS_ROLES}
    return {"nobody": "", **by_role} | {name: floor.keys.service_token(name) for name in SERVICES}


def expected_answers(method):
    """Each bearer's name, and the reason that they should be given."""
    allowed = access_of(method)

    def answer(admitted):
        return ADMITTED if admitted or allowed.open else CallReason.ROLE_NOT_ALLOWED

    yield "nobody", ADMITTED if allowed.open else CallReason.NO_TOKEN
    for role in BEARERS_ROLES:
        yield Role.Name(role), answer(role in allowed.roles)
    for service in SERVICES:
        admitted = service in allowed.services or ROLE_SERVICE in allowed.roles
        yield service, answer(admitted)


async def serves(connection, service):
    listing = await HealthStub(connection.channel).List(HealthListRequest(), timeout=60)
    return service.full_name in listing.statuses


async def reason_given(connection, method, token):
    # On the wire, one request and a stream of answers fits every kind of call.
    call = connection.channel.unary_stream(f"/{method.containing_service.full_name}/{method.name}")
    with pytest.raises(Refused) as caught:
        async for _ in connection.as_bearer(token).stream(call, UNPARSABLE):
            pass
    return caught.value.reason


def test_only_signing_in_and_enrolling_need_no_token():
    assert {method.name for method in METHODS if access_of(method).open} == {"SignIn", "Enrol"}


def test_every_call_names_someone_who_may_make_it():
    assert not [method.full_name for method in METHODS if not access_of(method).ListFields()]
    assert {name for method in METHODS for name in access_of(method).services} <= set(SERVICES)


@pytest.mark.parametrize("service", PROTO_SERVICES, ids=lambda service: service.name)
async def test_a_call_admits_exactly_those_whom_its_proto_names(floor, tokens, service):
    async with AsyncExitStack() as cleanup:
        connections = [await cleanup.enter_async_context(floor.connect(name)) for name in SERVICES]
        (connection,) = [each for each in connections if await serves(each, service)]
        for method in service.methods:
            calls = (reason_given(connection, method, token) for token in tokens.values())
            given = dict(zip(tokens, await asyncio.gather(*calls), strict=True))
            assert given == dict(expected_answers(method)), method.name


async def test_a_refusal_names_the_roles_that_may_make_the_call(floor):
    async with floor.connect("wallet") as connection:
        call = connection.channel.unary_stream("/croupier.v1.DrawerService/TransferWithBank")
        with pytest.raises(Refused, match=r"needs the role supervisor or administrator$"):
            async for _ in connection.as_bearer(floor.token(ROLE_CASHIER)).stream(call, b""):
                pass
