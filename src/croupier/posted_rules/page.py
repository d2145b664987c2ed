"""A rules sheet as it is written, section by section."""

from fractions import Fraction

from croupier.games.table.tournament import CENTS_A_CHIP
from croupier.posted_rules.languages import Catalogue
from croupier.v1.dealer_pb2 import GetRulesResponse


class Page:
    def __init__(self, catalogue: Catalogue, *, in_chips: bool = False) -> None:
        self.catalogue, self._in_chips = catalogue, in_chips
        self.sheet = GetRulesResponse()
        self._texts: dict[str, str] = {}

    def begin(self, section: str) -> None:
        """Starts a section, whose texts `say` then draws on."""
        self._texts = self.catalogue.texts[section]
        self.sheet.sections.add(heading=self._texts["heading"])

    def say(self, *keys: str, **values: int | str | Fraction) -> None:
        """Adds the section's text for each key as a line, with the values filled in.

        A value whose name ends in `_cents` is written as money, or at a tournament's table as
        whole chips. One that ends in `_ms` is written as a time.
        """
        written = {name: self._write(name, value) for name, value in values.items()}
        for key in keys:
            line = self._texts[key].format(**written)
            self.sheet.sections[-1].lines.append(line[0].upper() + line[1:])

    def _write(self, name: str, value: int | str | Fraction) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, Fraction):
            return self.catalogue.percentage(value)
        if name.endswith("_cents") and self._in_chips:
            return self.catalogue.number(value // CENTS_A_CHIP)
        if name.endswith("_cents"):
            return self.catalogue.money(value)
        if name.endswith("_ms"):
            return self.catalogue.duration(value)
        return self.catalogue.number(value)
