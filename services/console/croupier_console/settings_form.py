"""A table's or a jackpot's settings as a form. Its fields are the keys of the settings' file."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any, Generic, NamedTuple, TypeVar

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

from croupier.enum_words import enum_choices, enum_word
from croupier.games.reasons import TableReason
from croupier.games.table.settings import check_settings
from croupier.jackpots.settings import check_jackpot
from croupier.refusals import Refused
from croupier.seeds.games import SEED_GAMES
from croupier.seeds.jackpots import jackpot_keys, key_at_fault
from croupier.seeds.keys import Key, key_name, keys_of
from croupier.seeds.values import is_off, write_duration, write_percentage
from croupier.v1.jackpot_pb2 import JackpotSettings, JackpotTerms
from croupier.v1.table_pb2 import TableSettings
from croupier_console.fields import Fields
from croupier_console.i18n import Translator

_KIND_BY_UNIT = {"_cents": "money", "_ms": "duration", "_basis_points": "percentage"}
_KIND_BY_TYPE = {FieldDescriptor.TYPE_UINT32: "number", FieldDescriptor.TYPE_BYTES: "hand"}

_Settings = TypeVar("_Settings", TableSettings, JackpotSettings)


class Setting(NamedTuple):
    """A field of the form, or a group of them: a pay table, or a section that can be off."""

    name: str
    label: str
    text: str = ""
    options: dict[str, str] | None = None
    inner: Sequence["Setting"] = ()


class _Form(ABC, Generic[_Settings]):
    def __init__(self, settings: _Settings, t: Translator) -> None:
        self._settings: _Settings = deepcopy(settings)
        self._t, self._game = t, settings.WhichOneof("game") or ""
        self._keys = self._list_keys()

    @abstractmethod
    def _list_keys(self) -> dict[str, Key]: ...

    @abstractmethod
    def _check(self) -> None: ...

    @abstractmethod
    def _path_of(self, field_path: str) -> str:
        """The form's name for a field that a refusal names."""

    def __iter__(self) -> Iterator[Setting]:
        return (self._setting(name, key) for name, key in self._keys.items())

    def filled(self, fields: Fields) -> _Settings:
        """The settings with what was typed. A field that was not sent stays as it is."""
        for name, key in self._keys.items():
            self._fill(name, key, fields)
        try:
            self._check()
        except Refused as refused:
            raise self._broken_rule(refused) from None
        return self._settings

    def _setting(self, path: str, key: Key) -> Setting:
        t, label = self._t, self._label(path.rpartition(".")[2])
        yes_or_no = {"yes": t("settings.yes"), "no": t("settings.no")}
        if key.is_section:
            inner = [self._setting(f"{path}.{name}", each) for name, each in _inner_keys(key)]
            is_on = key.message.HasField(key.field.name)
            return Setting(path, label, "yes" if is_on else "no", yes_or_no, inner)
        if lines := self._pay_lines(path):
            odds = dict(enumerate(map(str, key.value)))
            hands = t.posted.texts["hands"]
            inner = [
                Setting(f"{path}.{line}", hands[line].capitalize(), odds.get(place, ""))
                for place, line in enumerate(lines)
            ]
            return Setting(path, label, inner=inner)
        if key.field.type == FieldDescriptor.TYPE_BOOL:
            return Setting(path, label, "yes" if key.value else "no", yes_or_no)
        if key.field.enum_type:
            enum: Any = EnumTypeWrapper(key.field.enum_type)
            options = {word: self._label(word) for word in enum_choices(enum)}
            return Setting(path, label, enum_word(enum, key.value), options)
        if _kind(key) == "money":
            amounts = key.value if key.field.is_repeated else [key.value]
            return Setting(path, label, " / ".join(map(t.money, amounts)))
        return Setting(path, label, str(json.loads(key.as_toml())))

    def _fill(self, path: str, key: Key, fields: Fields) -> None:
        names = [f"{path}.{line}" for line in self._pay_lines(path)] or [path]
        if names[0] not in fields.names():
            return
        typed = [fields.text(name) for name in names]
        if not key.is_section:
            try:
                key.set(key.read(typed if len(typed) > 1 else typed[0]))
            except ValueError:
                raise self._mistake(_kind(key), path) from None
        elif is_off(typed[0]):
            key.message.ClearField(key.field.name)
        else:
            key.value.SetInParent()
            for name, each in _inner_keys(key):
                self._fill(f"{path}.{name}", each, fields)

    def _pay_lines(self, path: str) -> list[str]:
        """The hands that a pay table has odds for. Its last line is the losing one."""
        lines = SEED_GAMES[self._game].pay_table_keys.get(path)
        return [line.name.lower() for line in lines][:-1] if lines else []

    def _label(self, path: str) -> str:
        return " · ".join(self._t.label("settings", name) for name in path.split("."))

    def _broken_rule(self, refused: Refused) -> Refused:
        t, facts = self._t, refused.metadata
        path = self._path_of(facts["key"])
        if "chip_cents" in facts:
            return self._mistake("chips", path, chip=t.money(int(facts["chip_cents"])))
        if "least" not in facts:
            return self._mistake("other", path, cause=facts["cause"])
        writers: dict[str, Callable[[int], str]] = {
            "cents": t.money,
            "ms": write_duration,
            "points": write_percentage,
        }
        write = writers.get(facts["key"].rpartition("_")[2], t.number)
        least, most = write(int(facts["least"])), write(int(facts["most"]))
        return self._mistake("range", path, least=least, most=most)

    def _mistake(self, kind: str, path: str, **values: str) -> Refused:
        text = self._t(f"setting_mistakes.{kind}", label=self._label(path), **values)
        return Refused(TableReason.BAD_SETTINGS, text)


class SettingsForm(_Form[TableSettings]):
    def __init__(
        self,
        settings: TableSettings,
        t: Translator,
        jackpots: Mapping[str, JackpotTerms] | None = None,
    ) -> None:
        """`jackpots` are the floor's, of which the table may join one."""
        super().__init__(settings, t)
        self._jackpots = {settings.jackpot_id: settings.jackpot_id, "": t("jackpot.no_jackpot")}
        for jackpot_id, terms in (jackpots or {}).items():
            if not terms.successor_id and terms.settings.WhichOneof("game") == self._game:
                self._jackpots[jackpot_id] = f"{terms.settings.name} ({jackpot_id})"

    def _list_keys(self) -> dict[str, Key]:
        keys = keys_of(self._settings, getattr(self._settings, self._game))
        # Only a tournament marks a table as its own.
        return {name: key for name, key in keys.items() if name != "tournament_id"}

    def _check(self) -> None:
        check_settings(self._settings)

    def _path_of(self, field_path: str) -> str:
        return ".".join(key_name(part) for part in field_path.split(".") if part != self._game)

    def _setting(self, path: str, key: Key) -> Setting:
        setting = super()._setting(path, key)
        return setting._replace(options=self._jackpots) if path == "jackpot" else setting


class JackpotForm(_Form[JackpotSettings]):
    def _list_keys(self) -> dict[str, Key]:
        return jackpot_keys(self._settings)

    def _check(self) -> None:
        check_jackpot(self._settings)

    def _path_of(self, field_path: str) -> str:
        return key_at_fault(field_path)

    def _setting(self, path: str, key: Key) -> Setting:
        """No ceiling is shown as a blank, and not as 0.00."""
        setting = super()._setting(path, key)
        return setting._replace(text="") if path == "ceiling" and not key.value else setting

    def _fill(self, path: str, key: Key, fields: Fields) -> None:
        if path == "ceiling" and path in fields.names() and not fields.text(path):
            key.set(0)
        else:
            super()._fill(path, key, fields)


def _inner_keys(section: Key) -> list[tuple[str, Key]]:
    return list(keys_of(section.value).items())


def _kind(key: Key) -> str:
    """What is typed for a key, as a name in the texts' `setting_mistakes`."""
    kinds = (kind for unit, kind in _KIND_BY_UNIT.items() if key.field.name.endswith(unit))
    return next(kinds, _KIND_BY_TYPE.get(key.field.type, "choice"))
