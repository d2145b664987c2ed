"""The link that opens a demo floor's console without a sign-in.

Its pass is derived from the console's service token. So the command line, which prints the link,
and the console, which checks it, need store nothing more.
"""

import hmac

from croupier.runtime.security.keys import Keys


def demo_pass(keys: Keys) -> str:
    return hmac.new(keys.service_token("console").encode(), b"demo pass", "sha256").hexdigest()[:20]


def demo_link(console_url: str, keys: Keys) -> str:
    return f"{console_url}?pass={demo_pass(keys)}"
