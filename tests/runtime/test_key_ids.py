import shutil

import pytest

from croupier.runtime.errors import MissingKey
from croupier.runtime.security.keys import Keys
from croupier.services import SERVICES
from tests.support.stub_service import StubService


@pytest.fixture
def start(services):
    async def start(service, folder):
        await services.stop(await services.start(service, StubService().serve, keys=folder))

    return start


async def test_every_service_refuses_another_floors_keys(start, keys, database, tmp_path):
    await start("dealer", keys.folder)
    recorded = database.run("SELECT * FROM croupier.key_ids")
    other = Keys.create(tmp_path / "other")
    other.rotate()
    for service in SERVICES:
        with pytest.raises(MissingKey, match="are another floor's"):
            await start(service, other.folder)
    assert database.run("SELECT * FROM croupier.key_ids") == recorded
    assert {len(key_id) for *_, key_id in recorded} == {4}


@pytest.mark.parametrize("file", ["dealer-seal.1.key", "identity.1.key", "checkpoint.1.key"])
async def test_one_wrong_key_among_right_ones_is_named(start, keys, tmp_path, file):
    await start("wallet", keys.folder)
    mixed = shutil.copytree(keys.folder, tmp_path / "mixed")
    shutil.copy(Keys.create(tmp_path / "other").folder / file, mixed)
    with pytest.raises(MissingKey, match=file.removesuffix(".key")):
        await start("wallet", mixed)


async def test_keys_rotate_and_a_copy_from_before_is_refused(start, keys, tmp_path):
    await start("dealer", keys.folder)
    rotated = shutil.copytree(keys.folder, tmp_path / "rotated")
    Keys(rotated).rotate()
    for file in rotated.glob("token.1.*"):
        file.unlink()
    await start("dealer", rotated)
    with pytest.raises(MissingKey, match="an older copy"):
        await start("dealer", keys.folder)

    for file in rotated.glob("*.key"):
        file.unlink()
    await start("evaluator", rotated)


async def test_serve_exits_with_the_cause(start, services, keys, tmp_path):
    await start("wallet", keys.folder)
    process = await services.spawn("dealer", wait=False, keys=Keys.create(tmp_path / "k").folder)
    assert process.wait() == 2
    assert (services.folder / "dealer.log").read_text().startswith("croupier: The keys in")
