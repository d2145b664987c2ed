"""Finds pairs who cheat together at Hold'em. docs/collusion-method.md explains the method.

A reader gives `Hand`s, `signs` says what each player did towards each other, a `Tally` counts
that by pair, `baseline` works out what to expect from how both play against everyone else,
`evidence` weighs the difference, and `report` ranks the pairs.
"""
