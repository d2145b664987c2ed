"""What an entry's `request` column holds, by which a retry finds its first answer."""

from croupier.runtime.limits import check_id


def request_key(actor_id: str, request_id: str) -> str:
    return f"{actor_id}/{check_id('request_id', request_id)}"
