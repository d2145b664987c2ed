"""The dealing of physical cards in words: places, reports and rulings."""

from croupier.cards.card import pretty_cards
from croupier.enum_words import enum_word
from croupier.v1.events_pb2 import TableEvent
from croupier.v1.physical_pb2 import CardPlace, CardSource, CardUse
from croupier.v1.table_pb2 import TableSettings
from croupier_console.i18n import Translator


def place_name(at: CardPlace, t: Translator) -> str:
    return t(f"places.{enum_word(CardUse, at.use)}", seat=at.seat, number=at.number)


def source_name(settings: TableSettings, t: Translator) -> str:
    """Empty for a table that shuffles."""
    return t(f"sources.{enum_word(CardSource, settings.cards)}") if settings.cards else ""


def dealing_step(event: TableEvent, t: Translator) -> str | None:
    """None for any other event, and for one whose text has no blanks."""
    match name := event.WhichOneof("fact"):
        case "card_reported":
            report = event.card_reported
            key = "narration.card_keyed" if report.card else "narration.card_read"
            line = t(key, place=place_name(report.at, t), card=pretty_cards(report.card))
            return t("narration.repeated", line=line) if report.repeated else line
        case "card_corrected":
            fix = event.card_corrected
            key = "narration.card_changed" if fix.card else "narration.card_corrected"
            old, new = pretty_cards(fix.old_card), pretty_cards(fix.card)
            line = t(key, place=place_name(fix.at, t), old=old, new=new)
            return t("narration.repeated", line=line) if fix.repeated else line
        case "rescan_ordered" | "card_exposed":
            return t(f"narration.{name}", place=place_name(getattr(event, name).at, t))
        case "croupier_changed":
            is_present = event.croupier_changed.present
            return t("narration.croupier_came" if is_present else "narration.croupier_left")
    return None
