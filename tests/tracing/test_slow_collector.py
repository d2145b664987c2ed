import json

from tests.support.commands import croupier, croupier_json
from tests.support.partial_floors import PLAY, running_only
from tests.support.waiting import wait_until
from tests.tracing.collector import HttpCollector


def test_play_goes_on_and_the_floor_stops_while_the_collector_never_answers(new_floor):
    floor = new_floor(start=False)
    patient = {"OTEL_EXPORTER_OTLP_TIMEOUT": "3600", "OTEL_BSP_MAX_QUEUE_SIZE": "32"}
    with (
        HttpCollector() as collector,
        collector.tracing(**patient, OTEL_BSP_MAX_EXPORT_BATCH_SIZE="8"),
        running_only(floor, *PLAY),
    ):
        collector.answering.clear()

        def dealer_has_dropped_spans():
            croupier("bots", "--think=0", "--seconds=0.3", data=floor.path)
            return "Queue full" in (floor.logs / "dealer.log").read_text()

        def hands():
            return croupier_json("cage", "books", data=floor.path)["hands_settled"]

        wait_until(dealer_has_dropped_spans)
        before = int(hands())
        wait_until(lambda: dealer_has_dropped_spans() and int(hands()) > before)
        assert collector.requests

    lines = (floor.logs / "dealer.log").read_text().splitlines()
    events = [json.loads(line)["event"] for line in lines]
    assert "stopped" in events
    assert sum(event.startswith("tracing: ") for event in events) <= 5
