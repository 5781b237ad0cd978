"""QTM's own TSV export of rigid bodies, as frames for the simulated server."""

from dataclasses import dataclass
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.configs.files import check_size, read_text
from belieflab.hardware.simulated.qtm_server import Body

_LIMIT_MB = 200
_WANTED = ("x", "y", "z", *(f"rot[{index}]" for index in range(9)), "residual")


@dataclass(frozen=True)
class Export:
    bodies: list[str]
    frames: list[tuple[float, int, list[Body]]]


def read_export(path: Path) -> Export:
    """Read a 6D export that has its header. A lost body, which it writes as zeros, becomes None."""
    check_size(path, _LIMIT_MB)
    lines = enumerate(read_text(path).splitlines(), 1)
    rows = [
        (n, cells)
        for n, line in lines
        if (cells := [*filter(None, map(str.strip, line.split("\t")))])
    ]
    about = {cells[0].upper(): cells[1:] for _, cells in rows[:50]}
    header = next(
        (i for i, (_, cells) in enumerate(rows[:50]) if "rot[0]" in map(str.lower, cells)), None
    )
    if header is None or not (about.get("BODY_NAMES") and about.get("FREQUENCY")):
        raise UserError(
            f"{path} is not a tab-separated 6D export of QTM. Export with its header and its "
            "column header."
        )
    # Newer exports put the body's name before its X.
    columns = [cell.lower().split()[-1] for cell in rows[header][1]]
    lead, bodies = columns.index("x"), about["BODY_NAMES"]
    width = columns[lead:].index("rot[8]") + 1
    indices = [columns[lead:].index(name) for name in _WANTED]
    frames: list[tuple[float, int, list[Body]]] = []
    for number, (line, cells) in enumerate(rows[header + 1 :], 1):
        try:
            if len(cells) != lead + width * len(bodies):
                raise ValueError(f"it has {len(cells)} values, not {lead + width * len(bodies)}")
            values = [
                [float(cells[lead + width * b + p]) for p in indices] for b in range(len(bodies))
            ]
            time_s = (number - 1) / float(about["FREQUENCY"][0])
        except ValueError as error:
            raise UserError(f"{path}, line {line}: {error}. Export it from QTM again.") from error
        frames.append(
            (time_s, number, [v if v[-1] >= 0 and any(v[3:12]) else None for v in values])
        )
    return Export(bodies, frames)
