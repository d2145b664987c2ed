"""What a fork server does once, so that its processes need not."""

import os
import pkgutil
from contextlib import nullcontext
from importlib import import_module

from tests.support.forks.client import COMMANDS

_FOR_COMMANDS = ("croupier", "croupier_auditor", "croupier_cli", "croupier_ops")
# These run a program, start a thread, or are large and seldom needed.
_LEFT_OUT = ("__main__", "croupier_ops.warehouse", "croupier.cards.randomness")
# Libraries that the product imports only once it needs them.
_LATE_IN_ALL = ("jwt", "encodings.idna", "cryptography.hazmat.backends.openssl")
_LATE = {COMMANDS: ("rich.console", "rich.progress"), "auditor": ("scipy.special",)}


def preload(name):
    # As `croupier` sets it, before gRPC is imported.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    if name == COMMANDS:
        for package in _FOR_COMMANDS:
            _import_all(package)
        import_module("tests.support.clusters")
        # A backup's passphrase would take a second at each use. Plain starts keep its true cost.
        import_module("croupier_ops.backup.age")._WORK_FACTOR = 10
    else:
        import_module("croupier_cli.main").build_app("serve")
        import_module("croupier.runtime.process")
        import_module(f"croupier_{name}.service")
    for library in (*_LATE_IN_ALL, *_LATE.get(name, ())):
        import_module(library)
    if name not in ("evaluator", "wallet"):
        # This works out Grand Prix's odds, which are then remembered.
        seeds = import_module("croupier.seeds")
        seeds.load_tables(seeds.packaged_seeds(), demo=True)
    if name == "wallet":
        # Each account and sign-in would take 25 ms. Plain starts keep Argon2's true cost.
        hasher = import_module("argon2").PasswordHasher(time_cost=1, memory_cost=8, parallelism=1)
        for module in ("identity.secret_proofs", "rpc.credentials"):
            import_module(f"croupier_wallet.{module}").ARGON2 = hasher
    if name == "console":
        templates = import_module("croupier_console.web.templating").TEMPLATES
        for template in templates.list_templates():
            templates.get_template(template)
        import_module("croupier_console.i18n").translator_for("en")


def shortcuts(name, folder):
    """The context in which the server's processes run."""
    if name != COMMANDS:
        return nullcontext()
    import_module("tests.support.port_ranges").keep_floors_to_own_share()
    return import_module("tests.support.clusters").copying_clusters(folder / "for-commands")


def _import_all(name):
    for module in pkgutil.iter_modules(getattr(import_module(name), "__path__", []), f"{name}."):
        if not module.name.endswith(_LEFT_OUT):
            _import_all(module.name)
