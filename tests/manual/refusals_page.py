"""Prints docs/refusals.md from the `Reason` classes."""

from croupier.cards.card import CardReason
from croupier.games.grand_prix.reasons import GrandPrixReason
from croupier.games.holdem.reasons import HoldemReason
from croupier.games.physical.reasons import PhysicalReason
from croupier.games.reasons import TableReason
from croupier.jackpots.reasons import JackpotReason
from croupier.posted_rules.languages import LanguageReason
from croupier.refusals import CallReason
from croupier.seeds import SeedReason
from croupier.tournaments.reasons import TournamentReason
from croupier_auditor.feed.cursors import FeedReason
from croupier_auditor.live.open_findings import FindingReason
from croupier_auditor.reasons import HistoryReason
from croupier_console.reasons import ConsoleReason
from croupier_dealer.reasons import DealerReason
from croupier_wallet.books.reasons import WalletReason

SECTIONS = {
    "Any call": [CallReason],
    "The dealer": [DealerReason, LanguageReason],
    "Any table": [TableReason],
    "Grand Prix": [GrandPrixReason],
    "Hold'em": [HoldemReason],
    "Physical cards": [PhysicalReason],
    "Tournaments": [TournamentReason],
    "Jackpots": [JackpotReason],
    "The wallet": [WalletReason],
    "The auditor": [HistoryReason, FindingReason, FeedReason],
    "The console": [ConsoleReason],
    "Cards and settings files": [CardReason, SeedReason],
}

OPENING = """\
# Refusals

A refused command has changed nothing. Programs branch on its *reason*. Its message is for people:
the rule below, and often a detail after a colon. Show the message of a reason that you do not know,
since a release may add some. [The terminal API](terminal-api.md#retries) says which to retry.

| where | the reason is |
|---|---|
| a failed call | the trailer `croupier-reason`; a `google.rpc.ErrorInfo` detail adds the metadata |
| a `Play` stream | `refusal.reason` of an answer, or `ended.reason` of an update |
| the Python SDK | `reason` of `croupier.refusals.Refused` |
| a command | in brackets after the message, with exit status 2 |

`make refusals` writes this page from the code.
"""


def page():
    lines = [OPENING]
    for heading, kinds in SECTIONS.items():
        lines += [f"## {heading}", "", "| reason | gRPC status | rule |", "|---|---|---|"]
        reasons = sorted(reason for kind in kinds for reason in kind)
        lines += [f"| `{each}` | {each.status.name} | {each.rule} |" for each in reasons]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
