"""Honest and cheating Hold'em bots, on which the search for collusion is measured."""
