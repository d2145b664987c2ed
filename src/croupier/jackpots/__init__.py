"""The rules of jackpots: pools in the ledger that tables on any dealer feed.

A table only states a claim in its showdown: what was staked or dropped, and who hit what. The
wallet turns claims into money in the ledger's order, and the auditor does the same again.
"""
