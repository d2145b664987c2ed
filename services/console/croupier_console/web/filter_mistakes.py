"""A mistake in a page's filters, which is shown beside them so that nothing typed is lost."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from croupier.refusals import Refused, Status
from croupier_console.web.request import RequestContext

_MISTAKES = (Status.INVALID_ARGUMENT, Status.NOT_FOUND, Status.FAILED_PRECONDITION)


@dataclass
class FilterMistake:
    message: str = ""

    @property
    def status(self) -> int:
        return 400 if self.message else 200


@contextmanager
def catching_mistake(ctx: RequestContext) -> Iterator[FilterMistake]:
    """Ends the block at a refusal of what was typed, and keeps its words."""
    mistake = FilterMistake()
    try:
        yield mistake
    except Refused as refused:
        if refused.code not in _MISTAKES:
            raise
        mistake.message = ctx.explain(refused)
