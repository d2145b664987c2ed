"""What every service reads from `CROUPIER_*` variables."""

import re
import ssl
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal, Self

from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from croupier.runtime.errors import SetupError

CURRENCY_CODE = "^[A-Z]{3}$"

_NATS_URL = re.compile(r"(nats|tls)://([^@/\s]+@)?([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?/?")


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isascii() and port.isdigit() and int(port) < 65536):
        raise ValueError(f"{address!r} is not an address such as 127.0.0.1:7461")
    return host.strip("[]"), int(port)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_address(address: str) -> str:
    split_address(address)
    return address


def _check_peers(peers: str) -> str:
    hosts = [split_address(address.strip())[0] for address in peers.split(",")]
    if len(hosts) == 1:
        return peers
    with suppress(ValueError):
        if len({ip_address(host).version for host in hosts}) == 1:
            return peers
    raise ValueError("several addresses must be all IPv4 or all IPv6; a name stands alone")


def _check_dsn(dsn: str) -> str:
    try:
        conninfo_to_dict(dsn)
    except ProgrammingError:
        # The library's message would quote the password.
        raise ValueError("it is not a DSN such as postgresql://user:password@host/name") from None
    return dsn


def _check_nats_urls(urls: str) -> str:
    if not all(_NATS_URL.fullmatch(url.strip()) for url in urls.split(",")):
        raise ValueError("it is not one or more URLs such as nats://user:password@host:4222")
    return urls


Address = Annotated[str, AfterValidator(_check_address)]
Peers = Annotated[str, AfterValidator(_check_peers)]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="CROUPIER_", env_ignore_empty=True, hide_input_in_errors=True, frozen=True
    )

    postgres_dsn: Annotated[str, AfterValidator(_check_dsn)] = Field(repr=False)
    nats_url: Annotated[str, AfterValidator(_check_nats_urls)] = Field(
        "nats://127.0.0.1:4222", repr=False
    )
    nats_replicas: int = Field(1, ge=1, le=5)
    nats_retention_days: int = Field(7, ge=1)
    keys: Path
    seeds: Path | None = None
    checkpoints: Path | None = None
    archive: Path | None = None
    # Set by `croupier up` on a floor with a mirror.
    mirror_status: Path | None = None
    demo: bool = False
    # The ISO 4217 code that players' hand histories name. XXX is its code for no currency.
    currency: str = Field("XXX", pattern=CURRENCY_CODE)
    log_level: LogLevel = "info"
    slow_ms: int = Field(500, ge=1)

    # Where this service listens. Without `grpc`, it listens at its own address among the peers.
    grpc: Address | None = None
    metrics: Address | None = None
    http: Address = "127.0.0.1:7460"
    # Where others reach this very process, if not where it listens.
    advertise: Address | None = None

    dealer: Peers = "127.0.0.1:7461"
    wallet: Peers = "127.0.0.1:7462"
    evaluator: Peers = "127.0.0.1:7463"
    auditor: Peers = "127.0.0.1:7464"
    console: Peers = "127.0.0.1:7465"
    # The host that the dealers in `dealer` advertise, if this service cannot reach them by it.
    dealers_host: str = ""

    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_ca: Path | None = None

    def address_of(self, service: str) -> str:
        address: str = getattr(self, service)
        return address

    def listen_address_of(self, service: str) -> str:
        address = self.grpc or self.address_of(service)
        if "," in address:
            raise SetupError(f"CROUPIER_{service.upper()} has several addresses: set CROUPIER_GRPC")
        return address

    @model_validator(mode="after")
    def _check_tls(self) -> Self:
        files = (self.tls_cert, self.tls_key, self.tls_ca)
        if any(files) and not all(files):
            raise ValueError("set CROUPIER_TLS_CERT, CROUPIER_TLS_KEY and CROUPIER_TLS_CA together")
        if self.tls_cert and self.tls_ca:
            try:
                context = ssl.create_default_context(cafile=self.tls_ca)
                context.load_cert_chain(self.tls_cert, self.tls_key)
            except OSError as error:
                raise ValueError(f"the CROUPIER_TLS_* files cannot be used: {error}") from None
        for address in (self.grpc, self.metrics, self.http):
            if address:
                self.check_listening(address)
        return self

    def check_listening(self, address: str) -> None:
        if not (self.tls_cert or is_loopback(split_address(address)[0])):
            raise SetupError(
                f"Listening at {address}, beyond loopback, needs TLS: run `croupier certificates`"
                " and set CROUPIER_TLS_CERT, CROUPIER_TLS_KEY and CROUPIER_TLS_CA"
            )


def read_settings() -> Settings:
    try:
        return Settings()  # type: ignore[call-arg]
    except ValidationError as error:
        faults = [
            "".join(f"CROUPIER_{str(name).upper()}: " for name in fault["loc"])
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        ]
        raise SetupError("\n".join(faults)) from None
