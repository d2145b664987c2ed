"""A replay tells of what people decided: a held win's fate, and a void."""

from croupier.v1.access_pb2 import ROLE_PLAYER
from croupier_console.web.cookies import Cookie
from tests.auditor.conftest import builder  # noqa: F401
from tests.auditor.journal_builder import GRAND_PRIX, HOLDEM
from tests.auditor.test_review import RealWallet
from tests.console.test_audit_pages import journal, open_audit  # noqa: F401


async def test_a_held_win_is_said_to_be_paid_rejected_or_waiting(journal, open_audit, services):  # noqa: F811
    wallet = RealWallet(journal)
    while len(wallet.books.floor.held_wins) < 3:
        wallet.table.play(1)
        wallet.settle()
    paid, rejected, waiting, *_ = wallet.books.floor.held_wins.values()
    wallet.record(wallet.decide(approve={}))
    wallet.record(wallet.decide(reject={"reason": "marked cards"}))
    person = await open_audit()

    async def own_replay(win):
        person.carry(services.keys, services.token(ROLE_PLAYER, win.player_id), Cookie.PLAYER)
        return await person.read(f"/terminal/hands/{GRAND_PRIX}/{win.hand}")

    assert "waits for a supervisor" in await own_replay(waiting)
    page = await own_replay(paid)
    assert "was paid" in page and "waits for a supervisor" not in page
    page = await own_replay(rejected)
    assert "was rejected" in page and "marked cards" not in page
    page = await person.read(f"/audit/hands/{GRAND_PRIX}/{rejected.hand}")
    assert all(each in page for each in ("was rejected", "marked cards", "<dd>two"))


async def test_staff_see_who_voided_a_hand_and_why(journal, open_audit):  # noqa: F811
    table = journal.open(HOLDEM)
    table.begin()
    table.void(reason="A spilt drink")
    page = await (await open_audit()).read(f"/audit/hands/{HOLDEM}/1")
    for expected in ("A supervisor voids the hand", "<dd>one", "<dd>two", "A spilt drink"):
        assert expected in page
