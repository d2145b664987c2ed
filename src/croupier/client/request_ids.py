"""Request ids, by which a command that is sent again acts once."""

import secrets


def or_new(request_id: str) -> str:
    return request_id or secrets.token_urlsafe(12)
