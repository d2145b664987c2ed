"""What a floor's services have logged and counted."""

import json

import httpx
from prometheus_client.parser import text_string_to_metric_families


def logged(floor, service, event, **fields):
    wanted = (fields | {"event": event}).items()
    *whole, _ = (floor.logs / f"{service}.log").read_text().split("\n")
    lines = [json.loads(line) for line in whole if line.startswith("{")]
    return [line for line in lines if wanted <= line.items()]


def counted(floor, service, name, **labels):
    page = httpx.get(f"http://{floor.metrics_address(service)}/metrics", trust_env=False).text
    samples = [each for family in text_string_to_metric_families(page) for each in family.samples]
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())
