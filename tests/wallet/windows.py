"""Cashiers at their windows, on the wallet's harness."""

from croupier.client.drawers import Drawers
from croupier.client.reversals import Reversals
from croupier.v1.access_pb2 import ROLE_CASHIER
from tests.wallet.harness import Clients

PASSWORD = "correct horse battery"


class Window(Clients):
    def __init__(self, connection, username=""):
        super().__init__(connection)
        self.username = username
        self.drawers, self.reversals = Drawers(connection), Reversals(connection)

    async def number(self):
        return (await self.drawers.drawer(size=1)).drawer.number


def office(harness):
    return Window(harness.connection)


def window_of(harness, username, role=ROLE_CASHIER):
    token = harness.services.token(role, f"staff:{username}")
    return Window(harness.connection.as_bearer(token), username)


async def hire(harness, username, role=ROLE_CASHIER):
    await harness.identity.add_staff(username, username.title(), role, PASSWORD)
    return window_of(harness, username, role)


async def seen_by_the_office(harness, number):
    return (await office(harness).drawers.drawer(number, size=1)).drawer
