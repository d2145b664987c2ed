"""Alertmanager's settings, made from one URL that says where alerts go."""

import json
import re
from typing import Any
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit

from croupier.runtime.settings import is_loopback
from croupier_ops.errors import UsageError

NOBODY = "nobody"

_MAILBOX = re.compile(r"[\w.+'-]+@[\w.-]+", re.ASCII)
_STARTTLS_PORT, _TLS_PORT = 587, 465
_FORMS = """Give one of these, with any @ : / ? # in a password written as %40 %3A %2F %3F %23:
  smtp://USER:PASSWORD@mail.example:587/oncall@floor.example   e-mail
  https://hooks.slack.com/services/...                         Slack
  slack+https://chat.example/hooks/...                         a chat that takes Slack's format
  https://pager.example/hook                                   Alertmanager's own webhook
  nobody"""

_TITLE = (
    'Croupier {{ if eq .Status "resolved" }}resolved{{ else }}{{ .CommonLabels.severity }}{{ end }}'
    ": {{ .GroupLabels.alertname }}"
)
_TEXT = (
    "{{ range .Alerts }}{{ .Annotations.summary }} ({{ .Status }})\n{{ end }}"
    "What to do: {{ .CommonAnnotations.runbook }}"
)


def alertmanager_settings(destination: str) -> str:
    """The text of alertmanager.yml. It is JSON, which YAML includes, and it holds the secret."""
    settings = {
        "route": {
            "receiver": "people",
            "group_by": ["alertname"],
            "group_wait": "10s",
            "group_interval": "1m",
            "repeat_interval": "12h",
            "routes": [{"matchers": ['severity="critical"'], "repeat_interval": "1h"}],
        },
        # When no process of a service is ready, it is no news that one of them is down.
        "inhibit_rules": [
            {
                "source_matchers": ['alertname="ServiceDown"'],
                "target_matchers": ['alertname="ProcessDown"'],
                "equal": ["service"],
            }
        ],
        "receivers": [{"name": "people", **_receiver(destination.strip())}],
    }
    return json.dumps(settings, indent=2, ensure_ascii=False) + "\n"


def _receiver(destination: str) -> dict[str, Any]:
    if destination == NOBODY:
        return {}
    url, web_address = _parse(destination), destination.removeprefix("slack+")
    if url.scheme == "smtp":
        kind, fields = "email", _email(url)
    elif web_address != destination or url.hostname == "hooks.slack.com":
        kind, fields = "slack", {"api_url": web_address, "title": _TITLE, "text": _TEXT}
    else:
        kind, fields = "webhook", {"url": web_address}
    return {f"{kind}_configs": [fields | {"send_resolved": True}]}


def _parse(destination: str) -> SplitResult:
    try:
        url = urlsplit(destination)
        is_known = url.scheme in ("smtp", "http", "https", "slack+http", "slack+https")
        # Alertmanager would run what stands between braces as a template.
        is_plain = destination.isprintable() and not re.search(r" |\{\{", destination)
        if is_known and is_plain and url.hostname and url.port != 0:
            return url
    except ValueError:
        pass
    # The destination is not quoted, since it holds a password or a secret path.
    raise UsageError(f"That is not a destination for alerts. {_FORMS}")


def _email(url: SplitResult) -> dict[str, Any]:
    recipients, user = unquote(url.path.strip("/")).split(","), unquote(url.username or "")
    usual_sender = user if _MAILBOX.fullmatch(user) else recipients[0]
    sender = parse_qs(url.query.replace("+", "%2B")).get("from", [usual_sender])[0]
    if not all(map(_MAILBOX.fullmatch, [sender, *recipients])):
        raise UsageError(f"The destination must end with the addresses to write to. {_FORMS}")
    host, port = url.hostname or "", url.port or _STARTTLS_PORT
    login = {"auth_username": user, "auth_password": unquote(url.password or "")} if user else {}
    return login | {
        "to": ", ".join(recipients),
        "from": sender,
        "smarthost": f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
        # This asks for STARTTLS. At port 465 Alertmanager uses TLS from the start.
        "require_tls": port != _TLS_PORT and not is_loopback(host),
        "headers": {"Subject": _TITLE},
        "text": _TEXT,
        "html": "",
    }
