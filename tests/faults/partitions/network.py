"""Hosts in network namespaces, joined by a bridge, with links that can be cut or delayed.

The bridge has a namespace of its own. The calling process is the host "terminals". No host has a
route beyond the others.
"""

import json
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.waiting import wait_until

TERMINALS = "terminals"
SUBNET = "10.77.0.0/24"

_SWITCH = "switch"
_COMMAND_S = 30

# Packets are dropped as they arrive. Dropping them as they leave would tell the sender.
_CUT = """
table ip cut {
    counter dropped {}
    chain arriving {
        type filter hook input priority 0
        ip saddr { %s } counter name dropped drop
    }
}
"""


def both_ways(some, others):
    return one_way(some, others) | one_way(others, some)


def one_way(senders, receivers):
    return {(sender, to) for sender in senders for to in receivers if sender != to}


def on_host(host):
    """What to put before a command to run it on a host."""
    return ["nsenter", f"--net=/run/netns/{host}"]


def run_on(host, *command, input=None):
    done = subprocess.run(
        [*on_host(host), *command], input=input, capture_output=True, text=True, timeout=_COMMAND_S
    )
    assert not done.returncode, f"{command[0]} failed on {host}: {done.stderr}"
    return done.stdout


class Network:
    def __init__(self, hosts):
        self.hosts = [TERMINALS, *hosts]
        prefix = SUBNET.rpartition(".")[0]
        self.ips = {host: f"{prefix}.{number}" for number, host in enumerate(self.hosts, 1)}

    def build(self):
        """Makes the hosts. Only the end of the sandbox removes them."""
        addresses = subprocess.check_output(["ip", "-oneline", "address"])
        assert not addresses, "this process has a network already, so it is not in the sandbox"
        namespaces = [f"netns add {host}" for host in (_SWITCH, *self.hosts[1:])]
        script = "\n".join([f"netns attach {TERMINALS} 1", *namespaces])
        subprocess.run(["ip", "-batch", "-"], input=script, text=True, check=True)
        # Hosts are on the bridge "main". To delay one is to move it to "far", whose only way to
        # "main" is through the two taps.
        for bridge in ("main", "far"):
            _ip(
                _SWITCH,
                f"link add {bridge} up type bridge",
                f"tuntap add tap-{bridge} mode tap",
                f"link set tap-{bridge} master {bridge} up",
            )
        for host in self.hosts:
            self._add(host)

    @contextmanager
    def cut(self, links):
        """Silently drops the packets of each (sender, receiver). Fails if there were none."""
        receivers = sorted({receiver for _, receiver in links})
        for host in receivers:
            senders = ", ".join(self.ips[sender] for sender, to in links if to == host)
            run_on(host, "nft", "--file", "-", input=_CUT % senders)
        yield
        assert any(map(_dropped_packets, receivers)), "the cut dropped no packet"
        for host in receivers:
            run_on(host, "nft", "delete table ip cut")

    @contextmanager
    def delayed(self, hosts, delay_ms, jitter_ms):
        """Delays each packet between these hosts and the rest, in both directions."""
        with ExitStack() as running:
            hub = Path(running.enter_context(TemporaryDirectory(dir="/run"))) / "hub"
            running.enter_context(_running("vde_switch", "--hub", "--tap=tap-far", f"--sock={hub}"))
            wait_until((hub / "ctl").exists)
            wire = "-v", f"{hub}:tap://tap-main", "-d", f"{delay_ms}+{jitter_ms}"
            running.enter_context(_running("wirefilter", *wire))
            wait_until(lambda: "LOWER_UP" in run_on(_SWITCH, "ip", "link", "show", "tap-main"))
            self._move(hosts, "far")
            yield
            self._move(hosts, "main")

    def _add(self, host):
        _ip(
            _SWITCH,
            f"link add {host} type veth peer eth0 address {self._mac(host)} netns {host}",
            f"link set {host} master main up",
        )
        # With fixed neighbours a cut stays silent: no failed ARP tells the sender of it.
        neighbours = [
            f"neighbour add {ip} lladdr {self._mac(other)} dev eth0 nud permanent"
            for other, ip in self.ips.items()
            if other != host
        ]
        address = f"address add {self.ips[host]}/24 dev eth0"
        _ip(host, "link set lo up", "link set eth0 up", address, *neighbours)

    def _move(self, hosts, bridge):
        _ip(_SWITCH, *(f"link set {host} master {bridge}" for host in hosts))
        # Each bridge would go on sending to where it last saw a host.
        _ip(_SWITCH, *(f"link set {name} type bridge fdb_flush" for name in ("main", "far")))

    def _mac(self, host):
        return f"02:00:00:00:00:{self.hosts.index(host) + 1:02x}"


def _ip(host, *commands):
    run_on(host, "ip", "-batch", "-", input="\n".join(commands))


def _dropped_packets(host):
    listed = json.loads(run_on(host, "nft", "--json", "list counter ip cut dropped"))
    return listed["nftables"][-1]["counter"]["packets"]


@contextmanager
def _running(*command):
    # Both programs end when their input does, so it is a pipe that stays open.
    with subprocess.Popen(
        [*on_host(_SWITCH), *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            yield
        finally:
            process.kill()
