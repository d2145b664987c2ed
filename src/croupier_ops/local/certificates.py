"""A floor's own certificate authority, and the one certificate that its services share."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256

from croupier.runtime.security.private_files import make_private_folder, write_private
from croupier_ops.errors import UsageError

_AUTHORITY = x509.Name.from_rfc4514_string("CN=Croupier floor authority")
# Fixed dates, since terminals keep the authority and this machine's clock may be wrong. The end is
# the one that RFC 5280 gives to a certificate that does not run out.
_AUTHORITY_DATES = datetime(2000, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)
# The longest life of a server's certificate that Apple's systems accept.
_SERVER_DAYS = 825
_HOST_NAME = re.compile(r"(?=.{1,253}$)(\*\.)?([a-z0-9-]{1,63}\.)*[a-z0-9-]{1,63}", re.ASCII)


def make_certificates(folder: Path, hosts: Sequence[str]) -> datetime:
    """Makes a server certificate, and an authority if there is none. Gives the day it runs out."""
    names = [_name_of(host) for host in dict.fromkeys([*hosts, "localhost", "127.0.0.1", "::1"])]
    make_private_folder(folder)
    if not (folder / "ca.pem").exists():
        _certify_authority(folder, ec.generate_private_key(ec.SECP256R1()))
    authority = pem.load_pem_private_key((folder / "ca.key").read_bytes(), None)
    if not isinstance(authority, ec.EllipticCurvePrivateKey):
        raise UsageError(f"{folder / 'ca.key'} was not made by this command")
    # From yesterday, for terminals whose clocks are slow.
    start = datetime.now(UTC) - timedelta(days=1)
    end = start + timedelta(days=_SERVER_DAYS)
    kept = x509.load_pem_x509_certificate((folder / "ca.pem").read_bytes())
    if start < kept.not_valid_before_utc or kept.not_valid_after_utc < end:
        # Renews the authority with the same key, so that terminals' copies stay good.
        _certify_authority(folder, authority)
    key = ec.generate_private_key(ec.SECP256R1())
    certificate = (
        _draft(x509.Name.from_rfc4514_string("CN=Croupier floor"), key, authority, start, end)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), critical=False)
        .sign(authority, SHA256())
    )
    _write(folder, "server", key, certificate)
    return certificate.not_valid_after_utc


def certified_hosts(folder: Path) -> list[str]:
    file = folder / "server.pem"
    if not file.exists():
        raise UsageError(
            "Listening beyond loopback needs TLS. First run: croupier certificates HOST..."
        )
    extensions = x509.load_pem_x509_certificate(file.read_bytes()).extensions
    names = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    return [str(name.value) for name in names]


def check_certified(folder: Path, listen: str) -> None:
    """Raises unless a floor with these certificates may listen at that IP address."""
    address = ip_address(listen)
    if not address.is_loopback:
        hosts = certified_hosts(folder)
        if not address.is_unspecified and listen not in hosts:
            raise UsageError(
                f"The floor's certificate is not for {address}."
                f" Run: croupier certificates {hosts[0]} {address}"
            )


def public_name(folder: Path) -> str:
    """The first host that the certificate was made for."""
    return next(host for host in certified_hosts(folder) if "*" not in host)


def _name_of(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        if not _HOST_NAME.fullmatch(host.lower()):
            raise UsageError(f"{host!r} is neither a host name nor an IP address") from None
        return x509.DNSName(host.lower())


def _certify_authority(folder: Path, key: ec.EllipticCurvePrivateKey) -> None:
    only_certifies = x509.KeyUsage(*[False] * 5, True, True, False, False)  # type: ignore[call-arg]
    certificate = (
        _draft(_AUTHORITY, key, key, *_AUTHORITY_DATES)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(only_certifies, critical=True)
        .sign(key, SHA256())
    )
    _write(folder, "ca", key, certificate)


def _draft(
    subject: x509.Name,
    key: ec.EllipticCurvePrivateKey,
    authority: ec.EllipticCurvePrivateKey,
    start: datetime,
    end: datetime,
) -> x509.CertificateBuilder:
    signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.public_key())
    return (
        x509.CertificateBuilder(_AUTHORITY, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(end)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(signer, critical=False)
    )


def _write(
    folder: Path, name: str, key: ec.EllipticCurvePrivateKey, certificate: x509.Certificate
) -> None:
    private = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
    write_private(folder / f"{name}.key", private)
    write_private(folder / f"{name}.pem", certificate.public_bytes(pem.Encoding.PEM))
