"""Styles, scripts and images, at addresses that change with them, so that a browser keeps them."""

from hashlib import sha256
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# Read once, so that an upgrade on disk cannot change what a running console's addresses give.
_FILES = {
    path.name: path.read_bytes()
    for path in sorted((Path(__file__).parents[1] / "static").iterdir())
    if path.suffix in _MEDIA_TYPES
}
_VERSION = sha256(repr(_FILES).encode()).hexdigest()[:12]
STATIC = f"/static/{_VERSION}"


async def _static_file(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _FILES:
        raise HTTPException(404)
    response = Response(_FILES[name], media_type=_MEDIA_TYPES[Path(name).suffix])
    # During an upgrade, another version's page can ask. It gets this file, but may not keep it.
    if request.path_params["version"] == _VERSION:
        response.headers["cache-control"] = "max-age=31536000, immutable"
    return response


STATIC_ROUTE = Route("/static/{version}/{name}", _static_file)
