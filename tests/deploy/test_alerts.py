"""One value makes an alert reach a person: real Prometheus and Alertmanager, and a mock person."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import yaml

from croupier.services import SERVICES
from croupier_ops.alerts import alertmanager_settings
from croupier_ops.local.processes import ProcessSpec, start_group
from croupier_ops.local.programs import environment_of
from tests.deploy.compose import read_compose
from tests.deploy.deployment import DEPLOY, HOST, write_tree
from tests.deploy.kubernetes import admits, read_kubernetes, read_resources, specs_of
from tests.deploy.mailbox import Smtp, Webhook, mailbox
from tests.deploy.prometheus import Prometheus, program
from tests.support.commands import croupier
from tests.support.servers import free_address
from tests.support.waiting import wait_until


def amtool(*arguments):
    tool = program("amtool")
    done = subprocess.run([tool, *arguments], capture_output=True, env=environment_of(tool))
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def alertmanager(folder, settings, arguments):
    """Runs it with a deployment's arguments, on loopback and with no wait before a message."""
    server, address = program("prometheus-alertmanager"), free_address()
    if not Path("/usr/share/prometheus/alertmanager/default.tmpl").exists():
        pytest.skip("Debian's Alertmanager lacks its templates, which only root can install")
    settings.write_text(
        re.sub(r'("group_(wait|interval)"): "\w+"', r'\1: "1s"', settings.read_text())
    )
    arguments = [each.replace("=/", f"={folder}/") for each in arguments]
    arguments = [each.replace("0.0.0.0:9093", address) for each in arguments]
    assert {f"--web.listen-address={address}", "--cluster.listen-address="} < set(arguments)

    def is_ready():
        try:
            return httpx.get(f"http://{address}/-/ready", trust_env=False).is_success
        except httpx.TransportError:
            return False

    with start_group(folder / "logs") as processes:
        options = {"env": environment_of(server)}
        processes.start(ProcessSpec("alerts", [server, *arguments], options, is_ready=is_ready))
        yield processes, address


def _names_every_service(email):
    _, message = email
    return message.get_body().get_content().count(" is ready ") == len(SERVICES)


def test_prometheus_fires_and_an_email_arrives_for_a_floor_of_up(tmp_path):
    shutil.copy(DEPLOY / "prometheus/local.yml", tmp_path)
    # No service is scraped, so all are down. The alert need not wait a minute.
    rules = (DEPLOY / "prometheus/alerts.yml").read_text()
    (tmp_path / "alerts.yml").write_text(rules.replace("for: 1m", "for: 0m", 1))
    arguments = ["--config.file=/alertmanager.yml", "--storage.path=/alerts"]
    arguments += ["--web.listen-address=0.0.0.0:9093", "--cluster.listen-address="]
    with mailbox(Smtp) as (server, received):
        to = f"smtp://floor%40mail.example:p%40ss%2Fword@{server}/on+call@floor.example"
        settings = tmp_path / "alertmanager.yml"
        said = croupier("deploy", "alerts", "--out", settings, CROUPIER_ALERTS_TO=to).stdout
        assert settings.stat().st_mode & 0o777 == 0o600 and "word" not in said
        with alertmanager(tmp_path, settings, arguments) as (processes, address):
            Prometheus(processes, tmp_path / "local.yml", address)
            # The first email may leave before Alertmanager has taken in all five alerts.
            login, message = wait_until(lambda: next(filter(_names_every_service, received), None))
    assert login == ["floor@mail.example", "p@ss/word"]
    assert (message["from"], message["to"]) == ("floor@mail.example", "on+call@floor.example")
    assert message["subject"] == "Croupier critical: ServiceDown"
    assert message.get_body().get_content().splitlines() == [
        *(f"No {service} is ready (firing)" for service in sorted(SERVICES)),
        "What to do: docs/monitoring.md#servicedown",
    ]


@pytest.mark.parametrize(("kind", "scheme"), [("compose", "slack+http"), ("kubernetes", "http")])
def test_a_deployments_alertmanager_delivers_to_a_webhook(kind, scheme, tmp_path, postgres_tls):
    folder = tmp_path / "deploy"
    shutil.copytree(DEPLOY, folder, ignore=shutil.ignore_patterns("secrets", "data", ".env"))
    with mailbox(Webhook) as (server, received):
        make_secrets = "deploy", "secrets", HOST, "--out", folder / "secrets"
        croupier(*make_secrets, "--alerts-to", f"{scheme}://{server}/hook/s3cret")
        # A later run, as for new certificates, remembers it.
        assert "nobody" not in croupier(*make_secrets).stdout
        deployment = (
            read_compose(folder)
            if kind == "compose"
            else read_kubernetes(folder, postgres_tls / "ca.pem")
        )
        scraping = yaml.safe_load((folder / f"prometheus/{kind}.yml").read_text())
        [target] = scraping["alerting"]["alertmanagers"][0]["static_configs"][0]["targets"]
        host, port = target.split(":")
        container = deployment.containers[deployment.routes[host, int(port)][0]]
        write_tree(tmp_path / "secrets", container.mounts["/secrets"])
        settings = tmp_path / "secrets/alertmanager.yml"
        with alertmanager(tmp_path, settings, container.command) as (_, address):
            alert = "Drill", "severity=critical", "--annotation=summary=Only a drill"
            amtool("alert", "add", f"--alertmanager.url=http://{address}", *alert)
            [(path, body)] = wait_until(lambda: received)
    assert path == "/hook/s3cret"
    if kind == "compose":
        assert body["attachments"][0]["title"] == "Croupier critical: Drill"
        assert body["attachments"][0]["text"].startswith("Only a drill (firing)")
    else:
        assert body["alerts"][0]["annotations"] == {"summary": "Only a drill"}


def test_on_a_cluster_it_may_reach_mail_servers_and_webhooks(deploy_folder, kubernetes):
    policies = specs_of(read_resources(deploy_folder), "NetworkPolicy")
    pod = kubernetes.containers["alertmanager-0"]
    assert all(admits(policies, "egress", pod, None, port) for port in (443, 465, 587))


@pytest.mark.parametrize(
    ("destination", "kind", "fields"),
    [
        ("nobody", None, {}),
        ("https://hooks.slack.com/services/T/B/x", "slack_configs", {}),
        ("https://pager.example/hook?key=1", "webhook_configs", {}),
        (
            "smtp://me:pw@mail.example/a@f.example,b@f.example?from=floor@f.example",
            "email_configs",
            {"smarthost": "mail.example:587", "require_tls": True, "from": "floor@f.example"},
        ),
        ("smtp://mail.example:465/a@f.example", "email_configs", {"require_tls": False}),
    ],
)
def test_amtool_accepts_each_kind_of_destination(destination, kind, fields, tmp_path):
    (file := tmp_path / "alertmanager.yml").write_text(alertmanager_settings(destination))
    amtool("check-config", file)
    [receiver] = json.loads(file.read_text())["receivers"]
    assert receiver.keys() - {"name"} == ({kind} if kind else set())
    assert not kind or fields.items() <= receiver[kind][0].items()


@pytest.mark.parametrize(
    "wrong",
    [
        "s3cret@floor.example",
        "smtp://me:s3cret@mail.example:587",
        "smtp://me:s3cret/x@mail.example/a@f.example",
        "https://pager.example/{{s3cret}}",
    ],
)
def test_a_wrong_destination_is_explained_without_its_secret_and_makes_nothing(wrong, tmp_path):
    out = tmp_path / "secrets"
    said = croupier("deploy", "secrets", HOST, "--out", out, "--alerts-to", wrong, status=2).stderr
    assert "smtp://USER:PASSWORD@" in said and "s3cret" not in said
    assert not out.exists()


def test_a_deployment_whose_alerts_reach_nobody_is_told_so(tmp_path):
    assert "Alerts reach nobody" in croupier("deploy", "secrets", HOST, "--out", tmp_path).stdout
