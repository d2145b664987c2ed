"""What the crowd and the reckoning need to know of a floor. As it stands, of one under `up`."""

from croupier.client.connection import Connection


class FloorUnderTest:
    def __init__(self, floor):
        self.floor = floor
        self.dsn, self.nats_url = floor.postgres.dsn(), floor.nats.url()

    def address(self, service):
        return self.floor.address(service)

    def connect(self, service, role):
        """It never gives a command up, so that every outcome is known in the end."""
        return Connection(self.address(service), self.floor.token(role), patience_s=float("inf"))

    def errors_logged(self):
        return []
