import shutil

import pytest

from croupier_ops.local.certificates import make_certificates
from tests.deploy.compose import read_compose
from tests.deploy.deployment import DEPLOY, HOST
from tests.deploy.kubernetes import read_kubernetes
from tests.support.commands import croupier


@pytest.fixture(scope="session")
def deploy_folder(tmp_path_factory):
    """A copy of deploy/, with new secrets in place of any that the checkout's owner has made."""
    folder = tmp_path_factory.mktemp("checkout") / "deploy"
    shutil.copytree(DEPLOY, folder, ignore=shutil.ignore_patterns("secrets", "data", ".env"))
    croupier("deploy", "secrets", HOST, "--out", folder / "secrets", TZ="Europe/Bratislava")
    return folder


@pytest.fixture(scope="session")
def postgres_tls(tmp_path_factory):
    """Stands for the authority that CloudNativePG makes."""
    folder = tmp_path_factory.mktemp("operator")
    make_certificates(folder, ["postgres-rw"])
    return folder


@pytest.fixture(scope="session")
def compose(deploy_folder):
    return read_compose(deploy_folder)


@pytest.fixture(scope="session")
def kubernetes(deploy_folder, postgres_tls):
    return read_kubernetes(deploy_folder, postgres_tls / "ca.pem")


@pytest.fixture(scope="module", params=["compose", "kubernetes"])
def deployment(request):
    return request.getfixturevalue(request.param)
