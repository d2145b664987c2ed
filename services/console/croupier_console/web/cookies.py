"""The cookies: staff's, a player's and a terminal's tokens, a language, and the browser's id."""

import hmac
from enum import StrEnum, auto

from starlette.requests import Request
from starlette.responses import Response

from croupier.runtime.security.keys import Keys


class Cookie(StrEnum):
    STAFF = auto()
    PLAYER = auto()
    TERMINAL = auto()
    LANGUAGE = auto()
    STAFF_LANGUAGE = auto()
    BROWSER = auto()
    # Set by the page's script, to the mark of a session that its person has signed out of.
    STAFF_SIGN_OUT = auto()
    PLAYER_SIGN_OUT = auto()
    # Why the last player's session ended, if they did not end it themselves.
    ENDING = auto()


# How long cookies last. Browsers allow 400 days at most. Those not listed end with the browser.
_LIVES_S = {Cookie.TERMINAL: 400 * 86_400, Cookie.STAFF_LANGUAGE: 400 * 86_400, Cookie.ENDING: 120}


class Cookies:
    def __init__(self, keys: Keys, *, secure: bool) -> None:
        # Each floor's cookies have their own prefix, since a host's cookies go to all its ports.
        floor = next(iter(keys.token_public_keys()))[:8]
        self._prefix = f"{'__Host-' if secure else ''}croupier-{floor}-"
        self._secure = secure
        self._form_key = keys.service_token("console").encode()

    def name(self, cookie: Cookie) -> str:
        return self._prefix + cookie

    def read(self, request: Request, cookie: Cookie) -> str:
        return request.cookies.get(self.name(cookie), "")

    def write(self, response: Response, cookie: Cookie, value: str) -> None:
        """An empty value removes the cookie."""
        response.set_cookie(
            self.name(cookie),
            value,
            max_age=_LIVES_S.get(cookie) if value else 0,
            secure=self._secure,
            httponly=True,
            samesite="lax",
        )

    def form_token(self, browser: str) -> str:
        return hmac.new(self._form_key, f"form {browser}".encode(), "sha256").hexdigest()[:32]
