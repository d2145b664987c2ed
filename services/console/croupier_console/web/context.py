"""What all of the console's pages share."""

from croupier.client.jackpots import Jackpots
from croupier.runtime.host import Host
from croupier.runtime.wall_clock import now_ms
from croupier_console.data.card_room import CardRoom
from croupier_console.data.clients import ServiceClients
from croupier_console.data.entries import entries_by_player
from croupier_console.data.overview import OverviewCache
from croupier_console.data.places import Places
from croupier_console.data.shared_read import SharedRead
from croupier_console.data.throughput import Throughput
from croupier_console.data.tournaments import FollowedTournaments
from croupier_console.demo import DemoSignIn
from croupier_console.web.cookies import Cookies
from croupier_console.web.sessions import Sessions
from croupier_console.web.sse import Streams


class AppContext:
    def __init__(self, host: Host, clients: ServiceClients) -> None:
        self.settings, self.tokens, self.clients = host.settings, host.tokens, clients
        self.cookies = Cookies(host.keys, secure=host.settings.tls_cert is not None)
        self.demo = DemoSignIn(host.keys, clients) if host.settings.demo else None
        self.control = host.control
        self.overview_cache = OverviewCache(clients, host.settings.nats_url)
        service_token = host.keys.service_token("console")
        self.card_room = CardRoom(clients, service_token)
        self.meters = SharedRead(Jackpots(clients.wallet(service_token)).meters)
        self.tournaments = FollowedTournaments(clients, service_token)
        self.entries = entries_by_player()
        self.places = Places(host.control)
        self.throughput = Throughput(now_ms)
        self.sessions = Sessions(host.tokens, clients)
        self.streams = Streams()
