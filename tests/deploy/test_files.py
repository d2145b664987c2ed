"""The Dockerfile, the Compose file and the manifests, without starting anything."""

import re
import subprocess
import sys
import tomllib
from unittest.mock import patch

import kubernetes_validate
import pytest
import yaml

from croupier.services import SERVICES
from tests.deploy.compose import read_services
from tests.deploy.deployment import DEPLOY, DOCKERFILE, HOST, ROOT
from tests.deploy.kubernetes import admits, read_resources, specs_of
from tests.support import containers

OLDEST_KUBERNETES = "1.32"
TERMINAL, STRANGER = "192.168.4.7", "203.0.113.9"
PRIVATE_KEYS = {
    "dealer": {"dealer-seal.1.key", "dealer-voucher.1.key"},
    "wallet": {"token.1.key", "identity.1.key", "wallet-voucher.1.key"},
    "auditor": {"auditor-seal.1.key", "checkpoint.1.key", "auditor-voucher.1.key"},
}


@pytest.fixture(scope="module")
def resources(deploy_folder):
    return read_resources(deploy_folder)


def test_the_image_does_not_run_as_root():
    assert re.findall(r"^USER (\d+)", DOCKERFILE, re.MULTILINE) == ["10001"]


def test_a_build_is_sent_all_that_the_wheel_needs_and_nothing_else():
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if line[0] != "#"]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {path.split("/")[0] for path in (*wheel["packages"], *wheel["force-include"])}
    needed |= {"pyproject.toml", "requirements.lock", project["project"]["readme"]}
    assert rules[0] == "*"
    scripts = {"deploy/croupier-probe", "deploy/croupier-restore"}
    assert {rule[1:] for rule in rules if rule[0] == "!"} == needed | scripts
    assert scripts < set(DOCKERFILE.split())


def test_the_compose_file_fits_its_schema():
    check = [sys.executable, "-m", "check_jsonschema", "--builtin-schema=vendor.compose-spec"]
    done = subprocess.run([*check, DEPLOY / "compose.yaml"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_compose_opens_only_the_entrances_to_the_network(compose):
    opened = {container for (host, _), (container, _) in compose.routes.items() if host == HOST}
    assert opened == {"console", "dealer-0", "dealer-1", "wallet", "auditor"}
    for name, service in read_services(DEPLOY).items():
        assert name in opened or all(p.startswith("127.0.0.1:") for p in service.get("ports", []))


def test_nothing_that_compose_up_starts_has_the_vault_or_is_root():
    services = read_services(DEPLOY)
    trusted = {
        name
        for name, each in services.items()
        if {"user", "cap_add"} & each.keys() or any("vault" in x for x in each["volumes"])
    }
    assert trusted == {name for name, each in services.items() if "profiles" in each}
    assert trusted == {"backup", "restore"}
    assert all(volume.endswith(":ro") for volume in services["backup"]["volumes"])


def test_the_manifests_fit_their_schemas(resources):
    for resource in resources:
        if ".cnpg.io/" not in resource["apiVersion"]:
            assert kubernetes_validate.validate(resource, OLDEST_KUBERNETES, strict=True)


def test_every_pod_is_confined_and_probed(resources):
    for name, spec in specs_of(resources, "Deployment", "StatefulSet", "Job").items():
        pod = spec["template"]["spec"]
        [container] = pod["containers"]
        assert pod["securityContext"]["runAsNonRoot"], name
        assert not pod["automountServiceAccountToken"], name
        assert container["securityContext"]["readOnlyRootFilesystem"], name
        serves = name not in ("migrate", "archiver")
        assert not serves or {"readinessProbe", "livenessProbe"} <= container.keys(), name


@pytest.mark.parametrize("service", ["wallet", "auditor"])
def test_a_rollout_does_not_wait_for_a_standby(resources, service):
    spec = specs_of(resources, "Deployment")[service]
    assert spec["replicas"] > 1
    assert spec["strategy"]["rollingUpdate"]["maxUnavailable"] == "100%"
    assert service not in specs_of(resources, "PodDisruptionBudget")


def test_a_commit_waits_for_a_standby_and_one_may_be_lost(resources):
    cluster = specs_of(resources, "Cluster")["postgres"]
    synchronous = cluster["postgresql"]["synchronous"]
    assert synchronous["dataDurability"] == "required"
    assert synchronous["failoverQuorum"] is True
    assert 1 <= synchronous["number"] <= cluster["instances"] - 2


def test_the_clusters_log_and_daily_base_go_to_the_object_store(resources):
    [plugin] = specs_of(resources, "Cluster")["postgres"]["plugins"]
    [daily] = specs_of(resources, "ScheduledBackup").values()
    store = specs_of(resources, "ObjectStore")[plugin["parameters"]["barmanObjectName"]]
    assert plugin["isWALArchiver"] is True
    assert (daily["cluster"]["name"], daily["method"]) == ("postgres", "plugin")
    assert daily["pluginConfiguration"]["name"] == plugin["name"]
    assert len(daily["schedule"].split()) == 6
    assert all(store["configuration"][part]["encryption"] for part in ("wal", "data"))


def test_compose_the_cluster_and_the_container_tests_run_one_version_of_nats(resources, tmp_path):
    [server] = specs_of(resources, "StatefulSet")["nats"]["template"]["spec"]["containers"]
    assert read_services(DEPLOY)["nats"]["image"] == server["image"]
    with patch.object(containers, "NatsContainer") as started:
        containers.ContainerNats(tmp_path).start()
    assert started.call_args.args == (server["image"],)


def test_the_wallet_is_given_the_gaming_day_and_no_default_can_change_it(deployment):
    for wallet in deployment.of("wallet"):
        assert wallet.variables["CROUPIER_TIME_ZONE"] == ""
        assert wallet.variables["CROUPIER_DAY_CUT_OFF"] == ""
        # The zone of the machine that made the secrets, which only a new floor takes.
        assert wallet.variables["TZ"] == "Europe/Bratislava"


def test_the_disk_alert_knows_the_size_of_postgress_volume(resources):
    gibibytes = specs_of(resources, "Cluster")["postgres"]["storage"]["size"].removesuffix("Gi")
    assert f"expr: {gibibytes} * 2^30 " in (DEPLOY / "prometheus/postgres-disk.yml").read_text()


@pytest.mark.parametrize("service", SERVICES)
def test_a_service_has_only_its_own_keys_and_logins(deployment, service):
    for container in deployment.of(service):
        private = {
            name for name in container.mounts["/secrets"] if name.endswith((".key", ".token"))
        }
        assert private == {"server.key", f"{service}.token", *PRIVATE_KEYS.get(service, ())}
        assert f"//croupier_{service}@" in container.variables["CROUPIER_POSTGRES_DSN"]
        assert container.variables["CROUPIER_NATS_URL"].startswith(f"tls://{service}:")
        password = container.variables["PGPASSWORD"]
        holders = [c for c in deployment.containers.values() if password in c.variables.values()]
        assert holders == deployment.of(service)


def test_each_dealer_advertises_an_address_that_leads_to_it_from_outside(deployment):
    for dealer in deployment.of("dealer"):
        host, port = dealer.variables["CROUPIER_ADVERTISE"].split(":")
        assert host.endswith(HOST)
        assert deployment.routes[host, int(port)] == (dealer.name, 7461)


@pytest.mark.parametrize(
    ("caller", "host", "port", "allowed"),
    [
        *[(f"{service}-0", "postgres-rw", 5432, True) for service in SERVICES],
        *[(f"{service}-0", "nats", 4222, True) for service in ("dealer", "wallet", "console")],
        *[("console-0", s, p, True) for s, p in (("dealer", 7461), ("auditor", 7464))],
        ("archiver-0", "postgres-rw", 5432, True),
        ("archiver-0", "nats", 4222, True),
        *[(c, "wallet", 7462, True) for c in ("dealer-0", "console-0", TERMINAL)],
        *[(c, "evaluator", 7463, True) for c in ("dealer-0", "console-0")],
        ("migrate", "postgres-rw", 5432, True),
        ("nats-0", "nats-1.nats-peers", 6222, True),
        ("grafana-0", "prometheus", 9090, True),
        ("prometheus-0", "alertmanager", 9093, True),
        ("console-0", "alertmanager", 9093, False),
        (TERMINAL, f"dealer-1.dealers.{HOST}", 7461, True),
        (TERMINAL, f"console.{HOST}", 443, True),
        (STRANGER, f"console.{HOST}", 443, False),
        (STRANGER, f"wallet.{HOST}", 7462, False),
        (TERMINAL, "postgres-rw", 5432, False),
        (TERMINAL, "evaluator", 7463, False),
        (TERMINAL, "nats", 4222, False),
        (TERMINAL, "wallet-metrics", 9464, False),
        ("grafana-0", "postgres-rw", 5432, False),
        ("dealer-0", "nats-peers", 6222, False),
        ("console-0", "prometheus", 9090, False),
    ],
)
def test_network_policies(resources, kubernetes, caller, host, port, allowed):
    assert connects(resources, kubernetes, caller, host, port) == allowed


def test_each_load_balancer_admits_the_networks_that_the_policy_does(resources):
    [rule] = specs_of(resources, "NetworkPolicy")["terminals"]["ingress"]
    networks = [each["ipBlock"]["cidr"] for each in rule["from"] if "ipBlock" in each]
    services = specs_of(resources, "Service").values()
    balancers = [each for each in services if each.get("type") == "LoadBalancer"]
    assert [each["loadBalancerSourceRanges"] for each in balancers] == [networks] * 5


def test_the_archiver_may_reach_the_bucket_that_it_must_copy_to(resources, kubernetes):
    archiver = kubernetes.containers["archiver-0"]
    assert archiver.variables["CROUPIER_ARCHIVE_COPY"].startswith("s3://")
    assert admits(specs_of(resources, "NetworkPolicy"), "egress", archiver, STRANGER, 443)


def test_only_the_console_may_call_a_dealer_from_the_outside(resources, kubernetes):
    policies, pods = specs_of(resources, "NetworkPolicy"), kubernetes.containers.values()
    assert {pod.service for pod in pods if admits(policies, "egress", pod, None, 7461)} == {
        "console"
    }


def test_every_pod_may_ask_a_resolver_that_is_no_pod(resources, kubernetes):
    policies = specs_of(resources, "NetworkPolicy")
    assert all(admits(policies, "egress", pod, None, 53) for pod in kubernetes.containers.values())


def test_prometheus_may_reach_all_that_it_looks_up(resources, kubernetes):
    configuration = yaml.safe_load((DEPLOY / "prometheus/kubernetes.yml").read_text())
    names = set()
    for job in configuration["scrape_configs"]:
        [look_up] = job["dns_sd_configs"]
        for name in look_up["names"]:
            assert connects(resources, kubernetes, "prometheus-0", name, look_up["port"])
            names.add(name.removesuffix("-metrics"))
    assert names == {"postgres", *SERVICES}


def connects(resources, kubernetes, caller, host, port):
    """A caller outside the cluster is given by its address."""
    policies = specs_of(resources, "NetworkPolicy")
    target, port = kubernetes.routes[host, port]
    source, target = kubernetes.containers.get(caller, caller), kubernetes.containers[target]
    leaves = source is caller or admits(policies, "egress", source, target, port)
    return leaves and admits(policies, "ingress", target, source, port)
