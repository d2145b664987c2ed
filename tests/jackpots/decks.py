"""Secrets that deal rare hands to one of two Grand Prix players, who each add `ENTROPY`.

They were found by counting up. Unlike a stacked deck, they pass the audit.
"""

ENTROPY = bytes(16)
ROYALS = [number.to_bytes(32, "big") for number in (182_810, 370_120, 376_820)]
STRAIGHT_FLUSHES = [
    number.to_bytes(32, "big") for number in (69_739, 86_538, 101_602, 136_494, 142_160, 148_735)
]
