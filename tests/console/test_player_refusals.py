"""Whatever refuses a player is said in their language."""

import pytest

from croupier.posted_rules import LANGUAGES
from croupier.refusals import Refused
from croupier_console.i18n import translator_for
from croupier_wallet.books.reasons import WalletReason
from tests.manual.refusals_page import SECTIONS

# A new reason needs a text in texts/refusals, or else a place here.
NEVER_SHOWN_TO_PLAYERS = {
    "leads to the sign-in page": "NO_TOKEN BAD_TOKEN TOKEN_EXPIRED TOKEN_REVOKED",
    "has a text of the page's own": "REQUEST_CONFLICT",
    "is handled by the console": "NO_SESSION TOO_FAR_BEHIND TOO_SLOW",
    "answers what the terminal never sends": """
        BAD_CARD BAD_RECEIPT BAD_SECRET NO_BUY_IN_PENDING NO_SUCH_BUY_IN NOT_YOUR_ACCOUNT
        REPEATED_CARD TOO_MANY TOO_MANY_HANDS UNKNOWN_LANGUAGE WRONG_CARD_COUNT""",
    "answers the pit": """
        BAD_MOVE BAD_SEED BAD_SETTINGS BAD_TABLE_ID CORRECTION_NEEDED NO_SUCH_HELD_WIN
        NO_SUCH_TERMINAL PLAYER_STILL_SEATED SEAT_HAS_TERMINAL SECOND_PERSON_NEEDED STATUS_UNCHANGED
        TABLE_EXISTS TABLE_NOT_FROZEN""",
    "answers the pit, about a jackpot": """
        BAD_JACKPOT_ID BAD_JACKPOT_SETTINGS BAD_SUCCESSOR CEILING_BELOW_METER JACKPOT_EXISTS
        JACKPOT_RETIRED NOT_THE_HOUSES_MONEY NO_SUCH_JACKPOT TOO_MANY_JACKPOTS""",
    "answers the cage": """
        ACCOUNT_EXISTS ACCOUNT_NOT_EMPTY BALANCE_TOO_LARGE DEPOSIT_LIMIT FLOOR_NOT_SHUT
        LOST_CASH_WAITING MONEY_STILL_OUT NO_SUCH_LOST_CASH RECEIPT_ON_RECORD RETENTION_RUNNING
        ALREADY_COVERED LOSS_UNKNOWN UNDER_AGE WEAK_SECRET""",
    "answers the cage, about a person": """
        LIMIT_MISSING NEAR_MATCH_BARRED NOT_BANNED NO_SUCH_CARD PAYOUTS_FROZEN PAYOUTS_NOT_FROZEN
        PINS_DIFFER""",
    "answers the cage, about a drawer or a receipt": """
        ALREADY_REVERSED COUNTED_SINCE COUNT_DIFFERS DRAWER_ALREADY_OPEN DRAWER_STILL_OPEN
        NOT_REVERSIBLE NOT_YOUR_DRAWER NO_OPEN_DRAWER NO_SUCH_DRAWER NO_SUCH_RECEIPT""",
    "answers a croupier, a shoe or an older terminal": """
        AT_ANOTHER_TABLE CARDS_ARE_PHYSICAL CARDS_ARE_SHUFFLED CARD_ACTED_ON CARD_IS_SCANNED
        CARD_NOT_DEALT CROUPIER_UNCHANGED DEAL_MOVED_ON HAND_STOPPED NOTHING_TO_CONFIRM
        NOTHING_TO_DECLARE NOT_YOUR_TABLE NO_CARD_DUE BAD_CARD_MAP
        TOO_LATE_TO_DECLARE UNKNOWN_CARD""",
    "answers an administrator": "NO_SUCH_STAFF NO_SUCH_SUBJECT USERNAME_TAKEN",
    "answers the reader of an export": "NEEDS_THE_FLOOR",
    "answers the audit": """
        ALREADY_ACKNOWLEDGED HISTORY_CHANGED NO_SUCH_FINDING ONLY_AUDITORS RELEASE_NEEDED""",
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_refusal_that_a_player_can_meet_has_a_text(language):
    reasons = {reason.value for areas in SECTIONS.values() for area in areas for reason in area}
    never_shown = set(" ".join(NEVER_SHOWN_TO_PLAYERS.values()).split())
    texts = translator_for(language).texts
    assert {reason for reason in reasons if f"refusals.{reason}" not in texts} == never_shown


def test_a_refusal_gives_its_figures_as_the_language_writes_them():
    refused = Refused(WalletReason.LOSS_LIMIT, "1,234.50 is left", room_cents="123450")
    assert [" ".join(translator_for(each).refusal(refused).split()) for each in LANGUAGES] == [
        "Losing these chips would pass your limit, which has 1,234.50 left.",
        "Perdre ces jetons dépasserait votre limite, dont il reste 1 234,50.",
        "Prehra týchto žetónov by prekročila váš limit, z ktorého zostáva 1 234,50.",
    ]
