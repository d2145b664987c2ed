"""Reads the manifests as Kustomize and Kubernetes do, as far as the manifests use them."""

import re
import secrets
from base64 import b64decode
from ipaddress import ip_address, ip_network
from pathlib import Path

import yaml

from tests.deploy.deployment import HOST, Container, Deployment

_POD_NAME = "statefulset.kubernetes.io/pod-name"
_ENTRANCES = {
    "console": (f"console.{HOST}", 443),
    "dealer": (f"dealer-0.dealers.{HOST}", 7461),
    "wallet": (f"wallet.{HOST}", 7462),
    "auditor": (f"auditor.{HOST}", 7464),
}


def read_resources(folder):
    kustomization = yaml.safe_load((folder / "kustomization.yaml").read_text())
    known = {"apiVersion", "kind", "namespace", "images", "resources", "configMapGenerator"}
    assert kustomization.keys() <= known, "teach this reader the new field"
    resources = [
        resource
        for file in kustomization["resources"]
        for resource in yaml.safe_load_all((folder / file).read_text())
    ]
    for each in kustomization["configMapGenerator"]:
        data = dict(literal.split("=", 1) for literal in each.get("literals", []))
        data |= {Path(file).name: (folder / file).read_text() for file in each.get("files", [])}
        head = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": each["name"]}}
        resources.append(head | {"data": data})
    return resources


def specs_of(resources, *kinds):
    return {each["metadata"]["name"]: each["spec"] for each in resources if each["kind"] in kinds}


def read_kubernetes(folder, postgres_authority):
    resources, password = read_resources(folder), secrets.token_hex()
    stores = _stores(resources) | {
        "postgres-app": {"password": password},
        "object-store": {"ACCESS_KEY_ID": "the-floors-id", "ACCESS_SECRET_KEY": "its-key"},
        "postgres-ca": {"ca.crt": postgres_authority.read_text(), "ca.key": "the operator's"},
    }
    containers = {"postgres": Container("postgres", "", [], {}, {})}
    containers["postgres"].labels = {"cnpg.io/cluster": "postgres", "cnpg.io/podRole": "instance"}
    routes = {("postgres-rw", 5432): ("postgres", 5432)}
    named_ports = {}
    for name, spec in specs_of(resources, "Deployment", "StatefulSet", "Job").items():
        [main] = spec["template"]["spec"]["containers"]
        pods = [f"{name}-{n}" for n in range(spec["replicas"])] if "replicas" in spec else [name]
        for pod in pods:
            containers[pod] = _container(pod, spec["template"], stores)
            named_ports[pod] = {
                each["name"]: each["containerPort"] for each in main.get("ports", [])
            }
    for name, spec in specs_of(resources, "Service").items():
        routes |= _routes_of(name, spec, containers, named_ports)
    initdb = specs_of(resources, "Cluster")["postgres"]["bootstrap"]["initdb"]
    setup = [
        f"CREATE ROLE {initdb['owner']} LOGIN PASSWORD '{password}'",
        f"CREATE DATABASE {initdb['database']} OWNER {initdb['owner']}",
        *initdb["postInitApplicationSQL"],
    ]
    return Deployment(containers, routes, _ENTRANCES, setup, folder / "secrets")


def _stores(resources):
    stores = {}
    for each in resources:
        name, data = each["metadata"]["name"], each.get("data", {})
        if each["kind"] == "Secret":
            stores[name] = {key: b64decode(value).decode() for key, value in data.items()}
        elif each["kind"] == "ConfigMap":
            stores[name] = data
    return stores


def _container(pod, template, stores):
    [main] = template["spec"]["containers"]
    variables = {}
    for source in main.get("envFrom", []):
        [reference] = source.values()
        variables |= stores[reference["name"]]
    for each in main.get("env", []):
        variables[each["name"]] = _value(each, pod, variables, stores)
    volumes = {each["name"]: _files(each, stores) for each in template["spec"]["volumes"]}
    return Container(
        pod,
        main["image"],
        [*main.get("command", []), *main.get("args", [])],
        variables,
        {each["mountPath"]: volumes.get(each["name"], {}) for each in main["volumeMounts"]},
        main.get("readinessProbe", {}).get("exec", {}).get("command", []),
        main.get("livenessProbe", {}).get("exec", {}).get("command", []),
        template["metadata"]["labels"] | {_POD_NAME: pod},
    )


def _value(variable, pod, earlier, stores):
    match variable:
        case {"value": text}:
            return re.sub(r"\$\((\w+)\)", lambda name: earlier[name[1]], text)
        case {"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}:
            return pod
    reference = variable["valueFrom"]["secretKeyRef"]
    return stores[reference["name"]][reference["key"]]


def _files(volume, stores):
    match volume:
        case {"secret": {"secretName": name, "items": items}}:
            return {item["path"]: stores[name][item["key"]].encode() for item in items}
        case {"secret": {"secretName": name}} | {"configMap": {"name": name}}:
            return {file: text.encode() for file, text in stores[name].items()}
    return {}


def _routes_of(name, spec, containers, named_ports):
    [port] = spec["ports"]
    pods = [
        pod for pod, each in containers.items() if spec["selector"].items() <= each.labels.items()
    ]
    target = port["targetPort"]
    target = named_ports[pods[0]][target] if isinstance(target, str) else target
    hosts = {name: pods[0]}
    if spec.get("clusterIP") == "None":
        hosts |= {f"{pod}.{name}": pod for pod in pods}
    if spec.get("type") == "LoadBalancer":
        # The DNS records that the manual asks for.
        hosts[f"{name}.dealers.{HOST}" if _POD_NAME in spec["selector"] else f"{name}.{HOST}"] = (
            pods[0]
        )
    return {(host, port["port"]): (pod, target) for host, pod in hosts.items()}


def admits(policies, way, pod, peer, port):
    """Whether `pod` lets a connection in from `peer`, or out to it.

    A peer outside the cluster is an address, or None for one that no rule names.
    """
    side = {"ingress": "from", "egress": "to"}[way]
    return any(
        port in [each["port"] for each in rule.get("ports", [{"port": port}])]
        and (side not in rule or any(_names(each, peer) for each in rule[side]))
        for policy in policies.values()
        if _selects(policy["podSelector"], pod.labels)
        for rule in policy.get(way, [])
    )


def _names(entry, peer):
    if isinstance(peer, str):
        return "ipBlock" in entry and ip_address(peer) in ip_network(entry["ipBlock"]["cidr"])
    return peer and entry.keys() == {"podSelector"} and _selects(entry["podSelector"], peer.labels)


def _selects(selector, labels):
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(each["key"]) in each["values"] for each in selector.get("matchExpressions", [])
    )
