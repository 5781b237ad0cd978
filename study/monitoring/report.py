"""A session's quality report as one page, which can always be made again from the log."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from belieflab.records import names, provenance
from belieflab.records.output import write_whole
from belieflab.records.session import Session
from belieflab.study.monitoring.quality import Quality, assess


def write_report(session: Session) -> tuple[Path, Quality]:
    quality, path = assess(session), session.folder / names.QUALITY
    loader = PackageLoader("belieflab.study.monitoring", "")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = environment.get_template("quality.html").render(
        session=session,
        header=session.header,
        quality=quality,
        figure=_figure_as_base64(quality, session.header.source == "simulated"),
        languages=dict.fromkeys(one.language for one in session.sittings if one.language),
        date=provenance.now()[:10],
    )
    write_whole(path, page.encode("utf-8"))
    return path, quality


def _figure_as_base64(quality: Quality, simulated: bool) -> str | None:
    if not quality.charts:
        return None
    from belieflab.study.monitoring.figure import charts_as_svg  # Matplotlib is slow to import.

    return b64encode(charts_as_svg(quality.charts, simulated)).decode("ascii")
