"""The auditor's own metrics. Only the one that holds the audit log sets them."""

from croupier.runtime.metrics import ActiveGauge

FINDINGS = ActiveGauge("croupier_audit_findings", "Findings in the audit log that are open")
ACKNOWLEDGED = ActiveGauge(
    "croupier_audit_findings_acknowledged", "Findings that two people have closed"
)
EVENTS_CHECKED = ActiveGauge(
    "croupier_audit_events_checked", "Journal entries that have been checked"
)
LAG_EVENTS = ActiveGauge("croupier_audit_lag_events", "Journal entries that have yet to be checked")
LAG_SECONDS = ActiveGauge(
    "croupier_audit_lag_seconds", "How long the oldest unchecked entry has waited"
)
CHECKPOINT_AT = ActiveGauge(
    "croupier_checkpoint_timestamp_seconds", "When the last checkpoint was signed"
)
CHECKPOINT_LAG = ActiveGauge(
    "croupier_checkpoint_lag_seconds",
    "How long since all of the journal was last known to be signed",
)
COLLUSION_OPEN = ActiveGauge(
    "croupier_collusion_open_pairs", "Flagged pairs that wait for a verdict"
)
COLLUSION_LAG = ActiveGauge(
    "croupier_collusion_lag_seconds", "How long since all hands were last known to be analysed"
)
OUTSIDE_BAND = ActiveGauge(
    "croupier_pay_tables_outside_band",
    "Pay tables whose return for yesterday or today is outside its confidence band",
    ["side"],
)
