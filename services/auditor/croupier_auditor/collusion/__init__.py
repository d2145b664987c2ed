"""Finds pairs who cheat together at Hold'em. docs/collusion.md explains the method.

A reader gives `Hand`s, `signs` says what each player did towards each other, a `Tally` counts
that by pair, `evidence` compares each pair with how both play against everyone else, and `report`
ranks them.
"""
