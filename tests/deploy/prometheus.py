"""The real Prometheus, on loopback."""

import re

import httpx
import pytest
import yaml

from croupier_ops.errors import UsageError
from croupier_ops.local.processes import ProcessSpec
from croupier_ops.local.programs import environment_of, find_program
from tests.support.servers import free_address

_CLIENT = httpx.Client(trust_env=False, timeout=60, headers={"Connection": "close"})


def program(name):
    try:
        return find_program(name)
    except UsageError:
        pytest.skip(f"{name} is missing: scripts/install-servers --for-tests gets it")


class Prometheus:
    def __init__(self, processes, configuration, alertmanager=""):
        """The configuration is a copy, in which the intervals are shortened.

        Alerts go only to the test's own Alertmanager, if it has one.
        """
        server, address = program("prometheus"), free_address()
        text = re.sub(r"(_interval): \w+", r"\1: 1s", configuration.read_text())
        settings = yaml.safe_load(text)
        [target] = settings["alerting"]["alertmanagers"][0]["static_configs"]
        target["targets"] = [alertmanager] if alertmanager else []
        configuration.write_text(yaml.safe_dump(settings))
        self._api = f"http://{address}/api/v1/"
        arguments = [f"--config.file={configuration}", f"--web.listen-address={address}"]
        arguments.append(f"--storage.tsdb.path={configuration.parent / 'data'}")
        # An alert that fires before Alertmanager is discovered is otherwise resent after a minute.
        arguments.append("--rules.alert.resend-delay=1s")
        options = {"env": environment_of(server)}
        processes.start(
            ProcessSpec("prometheus", [server, *arguments], options, is_ready=self._is_ready)
        )

    def ask(self, path, **parameters):
        answer = self._get(path, **parameters).json()
        assert answer["status"] == "success", (parameters, answer)
        return answer["data"]

    def query(self, expression):
        """Each series' labels and value."""
        series = self.ask("query", query=expression)["result"]
        return [(each["metric"], float(each["value"][1])) for each in series]

    def _get(self, path, **parameters):
        return _CLIENT.get(self._api + path, params=parameters)

    def _is_ready(self):
        try:
            return self._get("query", query="1").is_success
        except httpx.TransportError:
            return False
