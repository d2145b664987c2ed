"""Floors that run only the services that a test calls, since each is dear to start and stop."""

import shutil
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import pytest

from croupier.services import SERVICES
from croupier_ops.local import supervisor
from croupier_ops.local.data_folder import DataFolder

PLAY = "evaluator", "wallet", "dealer"


@contextmanager
def running_only(floor, *services, **options):
    # In the floor's own order, so that the auditor stops after the writers and signs their ends.
    chosen = sorted(services, key=list(SERVICES).index)
    with ExitStack() as cleanup:
        with patch.object(supervisor, "SERVICES", chosen):
            cleanup.enter_context(supervisor.running(floor, **options))
        yield floor


def floor_with(*services):
    """A fixture to stand in for a file's `floor`."""

    @pytest.fixture(scope="module")
    def floor(tmp_path_factory):
        folder = tmp_path_factory.mktemp("floor")
        with running_only(DataFolder.create(folder, demo=True), *services) as floor:
            yield floor
        shutil.rmtree(floor.postgres.folder)

    return floor
