"""Certificates that were made while the clock was wrong."""

from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.x509.verification import PolicyBuilder, Store

from croupier_ops.local import certificates
from croupier_ops.local.certificates import make_certificates

HOST = "floor.example"
YEAR = timedelta(days=365)


def make_with_clock_off(folder, error):
    class WrongClock(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + error

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(certificates, "datetime", WrongClock)
        make_certificates(folder, [HOST])


def read(file):
    return x509.load_pem_x509_certificate(file.read_bytes())


def chain_of(folder, trusted):
    verifier = PolicyBuilder().store(Store([trusted])).build_server_verifier(x509.DNSName(HOST))
    return verifier.verify(read(folder / "server.pem"), [])


@pytest.mark.parametrize("years", [-57, -11, 1, 20])
def test_terminals_can_keep_an_authority_that_was_made_under_a_wrong_clock(tmp_path, years):
    make_with_clock_off(tmp_path, years * YEAR)
    given_to_terminals = read(tmp_path / "ca.pem")
    make_certificates(tmp_path, [HOST])
    assert chain_of(tmp_path, given_to_terminals)[-1] == given_to_terminals


@pytest.mark.parametrize(("first_year", "is_in_date"), [(-11, False), (-9, True), (1, False)])
def test_a_ten_year_authority_that_does_not_cover_a_renewal_gets_new_dates(
    tmp_path, monkeypatch, first_year, is_in_date
):
    start = datetime.now(UTC) + first_year * YEAR
    with monkeypatch.context() as patch:
        patch.setattr(certificates, "_AUTHORITY_DATES", (start, start + 10 * YEAR))
        make_certificates(tmp_path, [HOST])
    old = read(tmp_path / "ca.pem")
    ends = make_certificates(tmp_path, [HOST])
    assert chain_of(tmp_path, read(tmp_path / "ca.pem"))[-1].not_valid_after_utc > ends
    assert not is_in_date or chain_of(tmp_path, old)


@pytest.mark.parametrize("years", [-3, 1])
async def test_a_service_says_that_its_certificate_is_out_of_date(services, tmp_path, years):
    make_with_clock_off(tls := tmp_path / "tls", years * YEAR)
    process = await services.spawn(
        "evaluator",
        wait=False,
        tls_cert=tls / "server.pem",
        tls_key=tls / "server.key",
        tls_ca=tls / "ca.pem",
    )
    assert process.wait(60) == 2
    assert "this machine's clock says" in (services.folder / "evaluator.log").read_text()
