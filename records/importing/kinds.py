"""The kinds of table that can be imported."""

from belieflab.configs.errors import UserError, suggest
from belieflab.records.importing.haptic import HapticImport
from belieflab.records.importing.kind import ImportKind
from belieflab.records.importing.production import ProductionImport
from belieflab.records.importing.puck import PuckImport
from belieflab.records.importing.size import D2afcImport, HandSpanImport, MoaImport, S2afcImport
from belieflab.records.importing.timing import SpeedComparisonImport, TimingImport

_ALL: tuple[type[ImportKind], ...] = (
    PuckImport,
    HapticImport,
    HandSpanImport,
    S2afcImport,
    MoaImport,
    D2afcImport,
    TimingImport,
    ProductionImport,
    SpeedComparisonImport,
)
KINDS: dict[str, type[ImportKind]] = {kind.name: kind for kind in _ALL}


def import_kind(name: str) -> type[ImportKind]:
    if name not in KINDS:
        raise UserError(f"Tables cannot be imported as '{name}'. {suggest(name, KINDS)}")
    return KINDS[name]
