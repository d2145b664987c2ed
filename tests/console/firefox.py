"""The system's Firefox, driven by WebDriver BiDi. Playwright can drive only its own builds."""

import asyncio
import json
import os
import shutil
from contextlib import asynccontextmanager
from itertools import count

import pytest
from websockets.asyncio.client import connect

from tests.support.waiting import eventually

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
# With no proxy and no names, Firefox reaches only the console's address.
PREFERENCES = {"network.proxy.type": 0, "network.dns.disabled": True, "ui.prefersReducedMotion": 1}
# These save CPU time: fewer processes and frames, and no start page.
PREFERENCES |= {
    "fission.autostart": False,
    "dom.ipc.processCount": 1,
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.ipc.keepProcessesAlive.web": 1,
    "browser.tabs.remote.separatePrivilegedContentProcess": False,
    "browser.tabs.remote.separatePrivilegedMozillaWebContentProcess": False,
    "extensions.webextensions.remote": False,
    "network.process.enabled": False,
    "layout.frame_rate": 5,
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
    "browser.startup.page": 0,
}
ENTER, ESCAPE = "\ue007", "\ue00c"

# The visible elements that match a selector, with the text and the middle of each.
# A page that is still loading has none, since they may yet move.
FIND = """(selector) => JSON.stringify([...document.querySelectorAll(selector)]
    .filter((element) => document.readyState === "complete" && element.checkVisibility())
    .map((element) => {
        element.scrollIntoView({ block: "nearest" });
        const box = element.getBoundingClientRect();
        const [x, y] = [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
        const isOnTop = element.contains(document.elementFromPoint(x, y));
        return { text: element.textContent.replace(/\\s+/g, " ").trim(), x, y, isOnTop };
    }))"""

needs_firefox = pytest.mark.skipif(not FIREFOX, reason="Firefox is not on the PATH")


class BidiError(Exception):
    pass


class Tab:
    def __init__(self, socket, url):
        self._socket, self._url, self._ids = socket, url.rstrip("/"), count(1)
        self.faults = []

    async def start(self):
        await self._send("session.new", capabilities={})
        await self._send("session.subscribe", events=["log.entryAdded"])
        self._context = (await self._send("browsingContext.create", type="tab"))["context"]
        viewport = {"width": 1280, "height": 800}
        await self._send("browsingContext.setViewport", context=self._context, viewport=viewport)

    async def goto(self, path):
        url = self._url + path
        await self._send(
            "browsingContext.navigate", context=self._context, url=url, wait="complete"
        )

    async def see(self, selector, text="", *, many=1):
        """Waits until that many visible elements match and have the text. Gives the first."""

        async def found():
            matches = [each for each in await self._find(selector) if text in each["text"]]
            return len(matches) == many and matches[0]

        return await eventually(found)

    async def click(self, selector, text=""):
        async def uncovered():
            element = await self.see(selector, text)
            return element["isOnTop"] and element

        element = await eventually(uncovered)
        move = {"type": "pointerMove", "x": element["x"], "y": element["y"]}
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        await self._perform("pointer", [move, *press])

    async def type(self, keys):
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        await self._perform("key", strokes)

    async def _find(self, selector):
        try:
            answer = await self._send(
                "script.callFunction",
                functionDeclaration=FIND,
                arguments=[{"type": "string", "value": selector}],
                target={"context": self._context},
                awaitPromise=False,
            )
        except BidiError:  # the tab is between two pages
            return []
        return json.loads(answer["result"]["value"])

    async def _perform(self, device, actions):
        sources = [{"type": device, "id": device, "actions": actions}]
        await self._send("input.performActions", context=self._context, actions=sources)

    async def _send(self, method, **params):
        number = next(self._ids)
        await self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(await self._socket.recv())).get("id") != number:
            entry = message.get("params", {})
            if entry.get("type") == "javascript" and entry["level"] == "error":
                self.faults.append(entry["text"])
        if message["type"] == "error":
            raise BidiError(f"{method}: {message['message']}")
        return message["result"]


@asynccontextmanager
async def firefox_tab(url, profile):
    """No script may fail."""
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    arguments = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    firefox = await asyncio.create_subprocess_exec(
        FIREFOX, *arguments, env=os.environ | {"HOME": str(profile)}
    )
    try:
        announcement = profile / "WebDriverBiDiServer.json"

        async def server():
            return announcement.exists() and announcement.read_text()

        address = "ws://{ws_host}:{ws_port}/session".format(**json.loads(await eventually(server)))
        async with connect(address, proxy=None) as socket:
            await (tab := Tab(socket, url)).start()
            yield tab
    finally:
        firefox.terminate()
        await firefox.wait()
    assert not tab.faults
