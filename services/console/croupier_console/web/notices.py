"""What staff are told once a form has acted."""

NOTICES = {
    "ordered": "The order is given.",
    "scheduled": "The new settings begin with the next hand.",
    "reloaded": "The table is loaded again, and paused. Open it, or void its hand.",
    "opened": "The table is open.",
    "removed": "The player is cashed out when the hand ends.",
    "voided": "The hand is void and every stake is returned. The table is paused, or has closed.",
    "acknowledged": "The findings are closed, and stay on the record.",
    "unchanged": "The order changed no table.",
    "entered": "The cash is entered again.",
    "covered": "The payout is entered again. The house covers what the balance could not.",
    "reopened": "The cage and the tables are open again.",
    "approved": "The win is paid to the player.",
    "rejected": "The win is returned to the house.",
    "released": "The table is released.",
    "account": "The account is open. Give the player their card number.",
    "limited": "The limit is recorded. A looser one takes effect after 24 hours.",
    "excluded": "The exclusion has begun.",
    "pin": "The PIN is changed, and the player is signed out everywhere.",
}
