"""The cookies: staff's, a player's and a terminal's tokens, a language, and the browser's id."""

from enum import StrEnum, auto
from hashlib import sha256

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
        self._keys, self._secure = keys, secure
        first_key_id = next(iter(keys.token_public_keys()))
        self._first_names = {cookie: [self._name(first_key_id, cookie)] for cookie in Cookie}

    def name(self, cookie: Cookie) -> str:
        return self._names(cookie)[0]

    def read(self, request: Request, cookie: Cookie) -> str:
        cookies = request.cookies
        for name in self._names(cookie):
            if name in cookies:
                return cookies[name]
        return ""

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
        """Proves that a form came from a page of this browser, whose id no other site can read.

        It takes no key, so that the pages that are open still work after a rotation.
        """
        return sha256(f"form {browser}".encode()).hexdigest()[:32]

    def _names(self, cookie: Cookie) -> list[str]:
        """The names that a cookie is read by. It is written under the first.

        A name has the id of one of the floor's keys, since a host's cookies go to all its ports.
        A terminal's follows the newest key, so that it is still found when older keys are retired.
        """
        if cookie is Cookie.TERMINAL:
            return [self._name(each, cookie) for each in reversed(self._keys.token_public_keys())]
        return self._first_names[cookie]

    def _name(self, key_id: str, cookie: Cookie) -> str:
        prefix = "__Host-" if self._secure else ""
        return f"{prefix}croupier-{key_id[:8]}-{cookie}"
