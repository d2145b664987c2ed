"""How the load and the invariant checks reach a floor that `croupier up` runs."""

from croupier.client.connection import Connection


class FloorUnderTest:
    def __init__(self, floor):
        self.floor, self.ca = floor, floor.ca
        self.dsn, self.nats_url = floor.postgres.dsn(), floor.nats.url()

    def address(self, service):
        return self.floor.address(service)

    def connect(self, service, role):
        """A connection that retries for ever, so that every outcome is known in the end."""
        token = self.floor.token(role)
        return Connection(self.address(service), token, ca=self.ca, patience_s=float("inf"))

    def errors_logged(self):
        return []
