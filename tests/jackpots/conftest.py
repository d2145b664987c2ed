import pytest

from tests.jackpots.casino import Casino


@pytest.fixture
def casino(keys, tmp_path):
    return Casino(keys, tmp_path)
