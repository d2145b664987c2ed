"""The rules of Hold'em tournaments. Pure: time and the draws' secrets are arguments.

A tournament is the fold of its own events, in `state` and `evolve`. Players and supervisors cause
some, in `purchases`, `deals` and `pit`. The `director` decides the rest. Its tables play ordinary
Hold'em: `table_orders` says what an event has them do, and `hand_reports` what a hand has done.
"""
