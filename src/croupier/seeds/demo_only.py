"""The key that keeps a table or a tournament off a real floor."""

from croupier.seeds.files import Section
from croupier.seeds.values import read_switch

DEMO_ONLY = "demo_only"


def is_demo_only(file: Section) -> bool:
    return DEMO_ONLY in file.values and file.read(DEMO_ONLY, read_switch)
