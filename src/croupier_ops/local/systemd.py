"""Tells systemd when the floor is ready, for a unit of `Type=notify`."""

import os
import socket


class ServiceNotifier:
    def __init__(self) -> None:
        # Takes the variable away from the floor's processes. Postgres would report on itself.
        self._address = os.environ.pop("NOTIFY_SOCKET", "")

    def report_ready(self) -> None:
        if self._address:
            # A leading @ stands for the NUL of a name in Linux's abstract namespace.
            address = "\0" + self._address[1:] if self._address[0] == "@" else self._address
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
                notices.sendto(b"READY=1", address)
