"""Named pay tables, which tables refer to."""

from pathlib import Path

from croupier.games.grand_prix.pay_table import Line, ThreeCardLine
from croupier.seeds.files import Section, packaged_seeds, read_toml
from croupier.seeds.values import read_choice, read_list, read_number

FILE_NAME = "pay_tables.toml"


class PayTables:
    def __init__(self, folder: Path | None = None) -> None:
        """Loads the packaged pay tables, then the folder's, which replace any of the same name."""
        paths = [packaged_seeds() / FILE_NAME]
        if folder is not None and (folder / FILE_NAME).exists():
            paths.append(folder / FILE_NAME)
        self._named: dict[type[Line | ThreeCardLine], dict[str, list[int]]] = {
            Line: {},
            ThreeCardLine: {},
        }
        for file in map(read_toml, paths):
            for name in file.values:
                self._add(name, file.section(name))

    def read(self, value: object, lines: type[Line | ThreeCardLine]) -> list[int]:
        """The odds that a value names or lists."""
        if isinstance(value, str) and value.strip()[:1].isalpha():
            return self._named[lines][read_choice(value, self._named[lines])]
        return read_list(value, read_number)

    def _add(self, name: str, section: Section) -> None:
        lines = ThreeCardLine if "mini_royal" in section.values else Line
        hands = [hand.lower() for hand in lines.__members__ if hand != "NOTHING"]
        section.allow_only(hands)
        self._named[lines][name] = [section.read(hand, read_number) for hand in hands]
