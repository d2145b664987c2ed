"""The secret in a demo floor's link. Whoever can read the console's own token can work it out."""

import hmac

from croupier.runtime.security.keys import Keys


def demo_pass(keys: Keys) -> str:
    return hmac.new(keys.service_token("console").encode(), b"demo pass", "sha256").hexdigest()[:20]


def demo_link(console_url: str, keys: Keys) -> str:
    return f"{console_url}?pass={demo_pass(keys)}"
