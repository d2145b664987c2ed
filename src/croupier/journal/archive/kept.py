"""The entries that stay in the database for good, although a file holds them too. Pure."""

from collections.abc import Iterable
from hashlib import sha256

from croupier.journal.entry import AUDIT_LOG, LEDGER_LOG, LOG_TAKEN, TABLE_LOGS, Entry, chain_hash
from croupier.journal.vouchers import VoucherChecker, VoucherKeys

_LABEL = b"croupier/kept/1"

# Play leaves the ledger. The cage's records are few and are looked up by kind, so they stay.
LEAVING_KINDS = {
    LEDGER_LOG: frozenset(
        (
            *("hand_settled", "buy_in_granted", "buy_in_declined", "cashed_out"),
            *("play_money_given", "signed_in", "signed_out", "list_joined", "list_left"),
            *("tournament_noted", "entry_bought", "rebuy_bought", "add_on_bought"),
            *("purchase_declined", "purchase_refunded", "prize_paid", "bounty_paid"),
            *("overlay_posted", "tournament_joined", "tournament_left", "tournament_closed"),
            *("jackpot_fed", "command_refused", LOG_TAKEN),
        )
    ),
    AUDIT_LOG: frozenset(("checkpoints_kept", LOG_TAKEN)),
}


def stays(entry: Entry) -> bool:
    """Of a table or a tournament, only its opening stays, by which a dealer knows of it."""
    if entry.log in TABLE_LOGS:
        return entry.stream != entry.log and entry.version == 1
    return entry.kind not in LEAVING_KINDS.get(entry.log, ())


def kept_digest(entries: Iterable[Entry]) -> bytes:
    """Hashes every column of the entries, which are in the order of log and position."""
    digest = sha256()
    for entry in entries:
        digest.update(_digest(entry))
    return digest.digest()


def vouch_for_kept(keys: VoucherKeys, entry: Entry) -> bytes:
    """A voucher for this entry alone, so that a service can trust it without reading its file."""
    return keys.sign_voucher("auditor", _LABEL + _digest(entry))


def is_kept_voucher(keys: VoucherChecker, entry: Entry, voucher: bytes) -> bool:
    return keys.is_voucher("auditor", _LABEL + _digest(entry), voucher)


def _digest(entry: Entry) -> bytes:
    return chain_hash(entry.hash, *entry[:-1])
