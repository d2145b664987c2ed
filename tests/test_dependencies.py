"""What pyproject.toml declares. `make test-lowest` shows that its lowest versions run."""

import re
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DECLARED = {each.name: each.specifier for each in map(Requirement, PROJECT["dependencies"])}
SOURCE = "\n".join(
    file.read_text() for folder in ("src", "services") for file in (ROOT / folder).rglob("*.py")
)
# Uvicorn parses with the first, Starlette reads forms with the second, and zoneinfo falls back on
# the third.
USED_BY_OTHERS = {"httptools", "python-multipart", "tzdata"}


def lowest(name):
    [version] = [each.version for each in DECLARED[name] if each.operator == ">="]
    return version


def test_every_dependency_has_a_lowest_version_and_a_pin_that_it_allows():
    pins = dict(re.findall(r"^(\S+)==(\S+)", (ROOT / "requirements.lock").read_text(), re.M))
    for name, versions in DECLARED.items():
        assert lowest(name) in versions and pins[name] in versions, name


def test_every_dependency_is_used():
    modules = re.findall(r"^\s*(?:import|from) (\w+)", SOURCE, re.M)
    providers = packages_distributions()
    imported = {canonicalize_name(name) for each in modules for name in providers.get(each, ())}
    assert DECLARED.keys() - imported == USED_BY_OTHERS


def test_the_generated_code_accepts_the_lowest_grpcio():
    [needed] = set(re.findall(r"^GRPC_GENERATED_VERSION = '(.+)'", SOURCE, re.M))
    assert Requirement(f"grpcio>={needed}").specifier.contains(lowest("grpcio"))
