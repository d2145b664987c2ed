"""Prometheus's own tools, on the alerts and the dashboards."""

import json
import re
import shutil
import subprocess

import pytest
import yaml

from croupier.services import SERVICES
from croupier_ops.local.processes import start_group
from tests.deploy.deployment import DEPLOY, ROOT
from tests.deploy.prometheus import Prometheus, program
from tests.support.commands import croupier
from tests.support.waiting import wait_until

SETTINGS = DEPLOY / "prometheus"
MANUAL = (ROOT / "docs/monitoring.md").read_text()
DASHBOARDS = [json.loads(file.read_text()) for file in sorted(DEPLOY.glob("grafana/dashboards/*"))]
PANELS = [panel for each in DASHBOARDS for panel in each["panels"] if panel["type"] != "row"]
QUERIES = [target["expr"] for panel in PANELS for target in panel["targets"]]
RULES = [
    rule
    for group in yaml.safe_load((SETTINGS / "alerts.yml").read_text())["groups"]
    for rule in group["rules"]
]
ALERTS = {rule["alert"]: rule for rule in RULES if "alert" in rule}

# The rehearsal of the Compose file, which has TLS, scrapes this one.
ONLY_WITH_TLS = "croupier_certificate_expiry_timestamp_seconds"
# The tests of the mirror scrape this one.
ONLY_WITH_MIRROR = "croupier_mirror_age_seconds"
# A floor on loopback where nothing has gone wrong has none of these to show.
MAY_BE_EMPTY = re.compile(f"{ONLY_WITH_TLS}|{ONLY_WITH_MIRROR}|cnpg_|barman_|refusals|faults")


def promtool(*arguments):
    done = subprocess.run([program("promtool"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def prometheus(request, tmp_path_factory):
    """Scrapes a floor as the manual says, while bots play on it."""
    program("prometheus")
    floor, folder = request.getfixturevalue("floor"), tmp_path_factory.mktemp("prometheus")
    for name in ("local.yml", "alerts.yml"):
        shutil.copy(SETTINGS / name, folder)
    (folder / "floor.json").write_text(croupier("deploy", "targets", data=floor.path).stdout)
    with start_group(folder / "logs") as processes:
        prometheus = Prometheus(processes, folder / "local.yml")
        wait_until(lambda: len(prometheus.query("croupier:ready")) == len(SERVICES))

        def has_seen_play():
            croupier("bots", "--think=0.01", "--seconds=1", data=floor.path)
            return prometheus.query("increase(croupier_hands_settled_total[5m]) > 0")

        wait_until(has_seen_play)
        yield prometheus


def for_prometheus(query):
    return query.replace("$__rate_interval", "5m").replace("$__range", "1h")


def test_every_dashboard_query_has_an_answer(prometheus):
    wait_until(lambda: prometheus.query("increase(croupier_hands_total[5m]) > 0"))
    empty = [query for query in QUERIES if not prometheus.query(for_prometheus(query))]
    assert [query for query in empty if not MAY_BE_EMPTY.search(query)] == []


def test_dashboards_and_alerts_name_only_metrics_that_the_services_have(prometheus):
    families = prometheus.ask("metadata")
    known = {ONLY_WITH_TLS, ONLY_WITH_MIRROR}
    for name, [family, *_] in families.items():
        endings = {"counter": ["_total"], "histogram": ["_bucket", "_sum", "_count"]}
        stem = name.removesuffix("_total")
        known |= {stem + ending for ending in endings.get(family["type"], [""])}
    text = " ".join([*QUERIES, *(rule["expr"] for rule in RULES)])
    assert set(re.findall(r"\b(?:croupier|process)_\w+", text)) <= known


def test_every_rule_evaluates_on_a_running_floor(prometheus):
    def healths():
        groups = prometheus.ask("rules")["groups"]
        return {rule["health"] for group in groups for rule in group["rules"]}

    wait_until(lambda: healths() == {"ok"})
    wait_until(lambda: not prometheus.query('ALERTS{alertname=~".*(Down|Lag|Unreachable)"}'))


def test_every_alert_fires_when_it_should_and_not_before(tmp_path):
    # Read as text, or the series 0x70 would become a number.
    suite = yaml.load((SETTINGS / "alerts.test.yml").read_text(), yaml.BaseLoader)
    files = [yaml.safe_load((SETTINGS / name).read_text()) for name in suite["rule_files"]]
    # Each case gets only the alerts that it checks, since some evaluate every rule for a day.
    for number, case in enumerate(suite["tests"]):
        names = {None, *(check["alertname"] for check in case["alert_rule_test"])}
        alone = suite | {"tests": [case], "rule_files": []}
        for index, file in enumerate(files):
            groups = [
                group | {"rules": [rule for rule in group["rules"] if rule.get("alert") in names]}
                for group in file["groups"]
            ]
            (rules := tmp_path / f"{number}-{index}.yml").write_text(json.dumps({"groups": groups}))
            alone["rule_files"].append(rules.name)
        (tmp_path / f"{number}.test.yml").write_text(json.dumps(alone))
    promtool("test", "rules", *tmp_path.glob("*.test.yml"))
    checks = [check for case in suite["tests"] for check in case["alert_rule_test"]]
    assert {check["alertname"] for check in checks if check["exp_alerts"]} == ALERTS.keys()


def test_the_clusters_scrape_settings_are_valid():
    promtool("check", "config", "--syntax-only", SETTINGS / "kubernetes.yml")


def test_every_alert_has_a_runbook_entry():
    assert set(re.findall(r"^### (\w+)$", MANUAL, re.MULTILINE)) == ALERTS.keys()
    for name, rule in ALERTS.items():
        assert rule["annotations"]["runbook"] == f"docs/monitoring.md#{name.lower()}"


def test_panels_use_the_provisioned_data_source_and_do_not_overlap():
    [source] = yaml.safe_load((DEPLOY / "grafana/datasource.yaml").read_text())["datasources"]
    assert {panel["datasource"]["uid"] for panel in PANELS} == {source["uid"]}
    for dashboard in DASHBOARDS:
        cells = [
            (box["x"] + across, box["y"] + down)
            for box in (panel["gridPos"] for panel in dashboard["panels"])
            for across in range(box["w"])
            for down in range(box["h"])
        ]
        assert len(cells) == len(set(cells))
