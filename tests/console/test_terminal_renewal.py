"""Retiring a key leaves a terminal enrolled."""

import shutil

from croupier.client.identity import Identity
from croupier.runtime.security.keys import Keys
from croupier.v1.access_pb2 import ROLE_ADMINISTRATOR
from tests.console.harness import Person

SIGN_IN = "/terminal/sign-in"


async def test_a_terminal_that_was_on_between_a_rotation_and_a_retirement_stays_enrolled(
    services, tmp_path
):
    keys = Keys(shutil.copytree(services.keys.folder, tmp_path / "rotating"))

    hosts = []

    async def start():
        while hosts:
            await services.stop(hosts.pop())
        hosts.extend(
            [await services.start(name, keys=keys.folder) for name in ("wallet", "console")]
        )
        return f"http://{hosts[-1].settings.http}"

    async with Person(await start()) as terminal:
        identity = Identity(services.connect("wallet", services.token(ROLE_ADMINISTRATOR)))
        await terminal.submit(SIGN_IN, "/enrol", code=(await identity.add_terminal("T 9")).code)
        action, hidden = await terminal.form(SIGN_IN, "/language")

        keys.rotate()
        terminal.base_url = await start()
        # A page that was open before the rotation still sends its forms.
        assert (await terminal.post(action, data=hidden | {"language": "en"})).status_code == 200
        assert "T 9" in await terminal.read(SIGN_IN)

        for file in keys.folder.glob("token.1.*"):
            file.unlink()
        terminal.base_url = await start()
        assert "T 9" in await terminal.read(SIGN_IN)
