"""Receipts, statements and reports of a real floor keep to its zone, on any machine."""

from datetime import datetime
from zoneinfo import ZoneInfo

from tests.support.commands import croupier, croupier_json
from tests.support.partial_floors import running_only

PASSWORD = "a long enough password"


def test_a_floor_keeps_its_zone_and_its_staffs_acts_audit_clean(new_floor, monkeypatch):
    floor = new_floor(demo=False, start=False)
    options = {"data": floor.path, "TZ": "Asia/Tokyo"}
    with monkeypatch.context() as first_start:
        first_start.setenv("CROUPIER_TIME_ZONE", "Asia/Kathmandu")
        with running_only(floor, "wallet"):
            croupier(
                "staff", "add", "pit", "--name=Pat", "--role=supervisor", input=PASSWORD, **options
            )
    with running_only(floor, "wallet", "auditor"):
        opening = "cage", "open", "Ann Lee", "--born", "1980-01-01"
        player = croupier_json(*opening, input="482913", **options)["player_id"]
        adjusting = (
            "cage",
            "adjust",
            player,
            "--add",
            "5",
            "--reason",
            "A slip",
            "--approver",
            "pit",
        )
        receipt = croupier(*adjusting, input=PASSWORD, **options).stdout
        [line] = croupier_json("cage", "statement", player, **options)["movements"]
        local = datetime.fromtimestamp(line["time_ms"] // 1000, ZoneInfo("Asia/Kathmandu"))
        shown = f"{local:%Y-%m-%d %H:%M:%S} +0545"
        assert shown in receipt
        assert shown in croupier("cage", "statement", player, **options).stdout
        assert "+0545" in croupier("cage", "exclude", player, "--days=1", "--yes", **options).stdout
        day = croupier_json("report", "day", **options)
        assert day["time_zone"] == "Asia/Kathmandu"
    said = croupier("audit", "verify", **options).stdout
    assert "+0545" in said
    assert said.endswith("The audit is clean.\n")
