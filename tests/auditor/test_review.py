"""Freezes and held wins, as the real wallet records them, and as a dishonest one might."""

import pytest

from croupier.client.auditor import Auditor
from croupier.games.grand_prix.game import GrandPrix
from croupier.games.registry import game_named
from croupier.journal import LEDGER_LOG, Page
from croupier.ledger import accounts
from croupier.v1.access_pb2 import ROLE_AUDITOR
from croupier.v1.ledger_pb2 import LedgerEvent
from croupier.v1.review_pb2 import DecideHeldWinRequest, ReleaseTableRequest
from croupier_cli.render.audit import print_verdict, verdict_as_json
from croupier_wallet.books import review
from croupier_wallet.books.ledger_writer import LedgerRecord, LedgerWriter
from croupier_wallet.books.settlement_merge import SettlementMerge
from croupier_wallet.books.state import Books, table_keys
from tests.auditor.journal_builder import GRAND_PRIX, DealtTable, seeds


class RealWallet:
    """The wallet's real books, in place of the builder's, at a table where every win is held."""

    def __init__(self, builder):
        settings = type(seeds()[GRAND_PRIX])()
        settings.CopyFrom(seeds()[GRAND_PRIX])
        settings.grand_prix.approval_threshold_cents = settings.chip_cents
        self.builder, self.books, self.cheat = builder, Books(), lambda event: None
        self.table = DealtTable(builder, GRAND_PRIX, settings)
        players = ["ann", "bob", "cyd"]
        self.books.load([*map(accounts.player, players), *table_keys(GRAND_PRIX)], {})
        for player_id in players:
            builder.post(LedgerEvent(player_id=player_id, account_opened={}))
            builder.deposit(player_id, 10**9)
            self.table.join(player_id, 100_000)
        self.ledger_writer = LedgerWriter(
            self.books, builder.chains[LEDGER_LOG], builder.chains["control"]
        )
        for entry in builder.logs[LEDGER_LOG]:
            self.ledger_writer.replay(*LedgerRecord.of(entry))
        self.ledger_writer.begin(builder.now_ms)
        record = self.ledger_writer.record
        self.ledger_writer.record = lambda event, *more: self.cheat(event) or record(event, *more)
        # The builder's dealer does not heed a freeze, like one that has yet to hear of it.
        self.table.seen_control = lambda: 0
        builder.settle = self.settle

    def settle(self, *logs):
        log = self.table.log
        unread = [entry for entry, _ in self.builder.unsettled.pop(log, [])]
        SettlementMerge(
            self.ledger_writer, {log: Page(unread, self.builder.heads[log], True)}
        ).settle()
        return self.record([])

    def record(self, events):
        for event in events:
            event.actor_id = "staff:one"
            self.ledger_writer.record(event)
        for entry in self.ledger_writer.batch.entries:
            self.builder.logs[entry.log].append(entry)
        self.ledger_writer.begin(self.builder.now_ms)
        return self.builder.logs[LEDGER_LOG][-1]

    def freeze(self, monkeypatch):
        """An honest table plays on, with held wins, and then its first player leaves."""
        monkeypatch.setattr(GrandPrix, "showdown_fault", lambda *_: "A false alarm")
        self.table.play(8)
        self.leaver = self.table.table.seated[0].id
        self.table.leave(self.leaver)
        self.settle()
        monkeypatch.undo()

    def release(self, **corrected):
        request = ReleaseTableRequest(table_id=GRAND_PRIX, **corrected)
        return review.release_table(request, "staff:two", self.books, 0)

    def decide(self, **decision):
        if not self.books.floor.held_wins:
            self.table.play(8)
            self.settle()
        win = next(iter(self.books.floor.held_wins.values()))
        place = {"table_id": GRAND_PRIX, "hand": win.hand, "sitting": win.sitting}
        request = DecideHeldWinRequest(**place, **decision)
        return review.decide_held_win(request, "staff:two", self.books, 0)


@pytest.fixture
def wallet(builder):
    return RealWallet(builder)


def test_a_freeze_is_a_finding_until_its_release_and_then_is_told_apart(wallet, monkeypatch):
    wallet.freeze(monkeypatch)
    [found] = wallet.builder.close().verify().findings
    assert (found.check, found.table_id, found.hand) == ("freeze", GRAND_PRIX, 1)
    assert found.actual == "the wallet froze it: A false alarm"

    wallet.record(wallet.release())
    wallet.record(wallet.decide(approve={}))
    wallet.record(wallet.decide(reject={"reason": "marked cards"}))
    wallet.table.play(2)
    verdict = wallet.builder.close().verify()
    assert verdict.findings == []
    [released] = verdict.released_freezes
    assert released.position == found.position
    assert released.actual.endswith("staff:one and staff:two released it by its own count")


def test_a_corrected_count_is_told_of(wallet, monkeypatch, capsys):
    wallet.freeze(monkeypatch)
    wallet.record(wallet.release(corrected_cents={wallet.leaver: 500}))
    verdict = wallet.builder.close().verify()
    print_verdict(verdict)
    assert capsys.readouterr().out.endswith(
        f"Table {GRAND_PRIX}, at hand 1: the wallet froze it: A false alarm. staff:one and"
        " staff:two released it with 1 of its counts corrected\n\nThe audit is clean.\n"
    )
    assert verdict_as_json(verdict)["released_freezes"][0]["table_id"] == GRAND_PRIX


async def test_the_day_adds_up_after_a_freeze_a_restart_and_a_rejected_win(
    wallet, monkeypatch, services
):
    builder = wallet.builder
    wallet.freeze(monkeypatch)
    builder.store(services.database)
    host = await services.start("auditor")
    auditor = Auditor(services.connect("auditor", services.token(ROLE_AUDITOR, "staff:tester")))
    [freeze] = (await auditor.caught_up()).findings
    await services.stop(host)
    host = await services.start("auditor")
    assert list((await auditor.caught_up()).findings) == [freeze]
    await services.stop(host)

    wallet.record(wallet.release(corrected_cents={wallet.leaver: 500}))
    held = len(wallet.books.floor.held_wins)
    wallet.record(wallet.decide(reject={"reason": "marked cards"}))
    builder.store(services.database)
    await services.start("auditor")
    status = await auditor.caught_up()
    assert (status.finding_count, list(status.findings)) == (0, [])
    report = await auditor.report("2026-03-07")
    [day], balances = report.days, wallet.books.floor.balances
    assert (day.win_cents, day.adjustments_cents) == (
        balances[game_named("grand_prix").house_account],
        -balances[accounts.ERRORS],
    )
    assert day.owed_to_players_cents == day.deposits_cents + day.adjustments_cents - day.win_cents
    assert [each.kind for each in report.large_transactions] == ["win_held"] * held


def test_a_wrong_count_in_what_is_set_aside_is_named(wallet, monkeypatch):
    def pad(event):
        for count in event.event_set_aside.counts[:1]:
            count.chips_cents += 100

    wallet.cheat = pad
    wallet.freeze(monkeypatch)
    wallet.record(wallet.release())
    found = wallet.builder.close().verify().findings[0]
    assert (found.check, found.hand, found.actual[:10]) == ("postings", 1, "set aside:")


def pay_more(lifted, _):
    lifted.freeze_lifted.changes[-1].amount_cents += 100


def correct_one_who_is_seated(lifted, _):
    pay_more(lifted, _)
    lifted.freeze_lifted.changes[-1].corrected = True


def keep_a_held_win(lifted, _):
    lifted.freeze_lifted.held_wins.pop()


def short_the_leaver(_, cash_outs):
    cash_outs[0].cashed_out.amount_cents -= 100


@pytest.mark.parametrize(
    ("cheat", "told"),
    [
        (pay_more, "by the table's count"),
        (correct_one_who_is_seated, "by the table's count"),
        (keep_a_held_win, "by the table's count"),
        (lambda lifted, _: lifted.ClearField("approver_id"), "second person"),
        (short_the_leaver, "no cashed_out"),
        (lambda _, cash_outs: cash_outs.clear(), "a cash-out of"),
    ],
)
def test_a_dishonest_release_is_named(wallet, monkeypatch, cheat, told):
    wallet.freeze(monkeypatch)
    lifted, *cash_outs = wallet.release()
    cheat(lifted, cash_outs)
    wallet.record([lifted, *cash_outs])
    [found] = wallet.builder.close().verify().findings
    assert found.check == "postings"
    assert told in found.expected + found.actual


def test_a_held_win_that_is_kept_off_the_list_is_named(wallet):
    def hide(event):
        if event.hand_settled.held_wins:
            event.hand_settled.held_wins.pop()

    wallet.cheat = hide
    wallet.table.play(8)
    assert wallet.builder.close().verify().findings[0].expected.startswith("a list of held:")


def test_a_held_win_that_is_paid_in_part_is_named(wallet):
    [approval] = wallet.decide(approve={})
    approval.win_approved.amount_cents = 1
    entry = wallet.record([approval])
    assert [found.position for found in wallet.builder.close().verify().findings] == [
        entry.position
    ]


def test_a_held_win_that_is_paid_to_a_friend_is_named(wallet):
    [approval] = wallet.decide(approve={})
    approval.player_id = "bob" if approval.player_id == "ann" else "ann"
    entry = wallet.record([approval])
    assert [found.position for found in wallet.builder.close().verify().findings] == [
        entry.position
    ]


def test_a_held_win_that_one_person_rejects_is_named(wallet):
    [rejection] = wallet.decide(reject={"reason": "marked cards"})
    rejection.approver_id = "staff:one"
    wallet.record([rejection])
    [found] = wallet.builder.close().verify().findings
    assert "second person" in found.actual


@pytest.mark.parametrize(("kept", "left_out"), [(0, ["freeze", "release"]), (1, ["release"])])
def test_a_freeze_or_a_release_that_is_left_out_of_the_control_log_is_named(
    wallet, monkeypatch, kept, left_out
):
    wallet.freeze(monkeypatch)
    wallet.record(wallet.release())
    del wallet.builder.logs["control"][kept:]
    assert [found.expected for found in wallet.builder.close().verify().findings] == [
        f"a {each} of {GRAND_PRIX} in the control log" for each in left_out
    ]
