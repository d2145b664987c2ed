"""What all of the console's pages share."""

from croupier.runtime.host import Host
from croupier.runtime.identity import now_ms
from croupier_console.cookies import Cookies
from croupier_console.demo import DemoDoor
from croupier_console.overview import Lookout
from croupier_console.peers import Peers
from croupier_console.pulse import Pulse
from croupier_console.sessions import Sessions
from croupier_console.streams import Streams


class Console:
    def __init__(self, host: Host, peers: Peers) -> None:
        self.settings, self.tokens, self.peers = host.settings, host.tokens, peers
        self.cookies = Cookies(host.keys, secure=host.settings.tls_cert is not None)
        self.demo = DemoDoor(host.keys, peers) if host.settings.demo else None
        self.control = host.control
        self.lookout = Lookout(peers, host.settings.nats_url)
        self.pulse = Pulse(now_ms)
        self.sessions = Sessions(host.tokens, peers)
        self.streams = Streams()
