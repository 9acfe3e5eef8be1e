"""A report as one HTML page, with no script and nothing to fetch."""

import base64
import html
import io
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from PIL import Image

from anylight import __version__
from anylight.evaluation import plots
from anylight.evaluation.columns import columns_for
from anylight.evaluation.mistakes import Mistake
from anylight.evaluation.plans import Task
from anylight.text import for_terminal

if TYPE_CHECKING:
    from anylight.evaluation.report import Report

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c; background: white;
       max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2.2rem; }
small, footer, .terms { color: #5c5c5c; font-size: 0.8rem; font-weight: normal; }
.note { border-left: 4px solid #e69f00; background: #fff8e8; padding: 0.4rem 0.8rem; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.6rem; text-align: right; vertical-align: top; }
td { white-space: nowrap; }
th[scope=row], th[scope=rowgroup], th.left { text-align: left; }
th[scope=row] { font-weight: inherit; }
td small { display: block; }
tbody { border-top: 1px solid #999; }
tbody tr:last-child { font-weight: 600; background: #f4f4f4; }
.line { display: inline-block; width: 1.6rem; margin: 0 0.4rem 0.25rem 0; border-top-width: 3px; }
.legend > span { display: inline-block; margin-right: 1.2rem; }
.plots, .mistakes { display: flex; flex-wrap: wrap; gap: 1.2rem 2rem; }
figure { margin: 0; max-width: 100%; }
.plots img { width: 32rem; max-width: 100%; }
.plots figcaption { font-weight: 600; max-width: 32rem; }
.mistakes > div { display: flex; gap: 0.25rem; }
.mistakes figure { width: 6.6rem; font-size: 0.75rem; overflow-wrap: anywhere; }
.mistakes img { width: 100%; }
footer { margin-top: 2.5rem; }
</style>"""

_LAMP_ERRORS = {
    Task.IDENTIFICATION: "Rank-1 errors",
    Task.OPEN_SET: "Enrolled probes not named rightly",
    Task.VERIFICATION: "True pairs rejected",
}


def render_page(report: "Report", faces: bool) -> str:
    """Return the page. Only with ``faces`` does it show or name anyone."""
    title = _text(report.title)
    parts = [
        _HEAD,
        f"<title>{title}</title>",
        f"<h1>{title}</h1>",
        *(f'<p class="note">{_text(note)}</p>' for note in report.notes),
        *_table(report),
        *_curves(report),
        *_histograms(report),
        *_lamps(report),
        *(_mistakes(report) if faces else ()),
        f"<footer>anylight {__version__}</footer>\n</html>\n",
    ]
    return "\n".join(parts)


def _table(report: "Report") -> Iterator[str]:
    columns = columns_for(report.task, report.far, report.results)
    yield '<div class="wide"><table><thead><tr>'
    yield '<th class="left">system</th><th class="left">images</th>'
    yield from (f"<th>{column.heading}</th>" for column in columns)
    yield "</tr></thead>"
    for result in report.results:
        yield "<tbody>"
        system = f'<th scope="rowgroup" rowspan="{len(result.rows)}">{_text(result.label)}</th>'
        for row in result.rows:
            cells = (f"<td>{c.text(row)}<small>{c.interval(row)}</small></td>" for c in columns)
            yield f'<tr>{system}<th scope="row">{_text(row.label)}</th>{"".join(cells)}</tr>'
            system = ""
        yield "</tbody>"
    terms = [f"<b>{c.heading}</b>: {c.meaning}." for c in columns if c.meaning]
    if any(row.intervals for result in report.results for row in result.rows):
        terms.append("Small figures are 95% intervals, from resampling the people in the probes.")
    yield f'</table></div><p class="terms">{" ".join(terms)}</p>'


def _curves(report: "Report") -> Iterator[str]:
    curves = [result.curves for result in report.results]
    if not any(one.cmc is not None or one.det for one in curves):
        return
    yield '<h2>Curves</h2><p class="legend">'
    for number, result in enumerate(report.results):
        colour, dash = plots.style_of(number)
        line = f'<span class="line" style="border-top-style: {dash}; color: {colour}"></span>'
        yield f"<span>{line}{_text(result.label)}</span>"
    yield '</p><div class="plots">'
    if any(one.cmc is not None for one in curves):
        yield _plot("Cumulative match (CMC)", plots.cmc_plot(curves))
    if any(one.det for one in curves):
        yield _plot("Detection error trade-off (DET) over the pairs", plots.det_plot(curves))
    yield "</div>"


def _histograms(report: "Report") -> Iterator[str]:
    if results := [result for result in report.results if result.curves.histogram]:
        yield '<h2>Scores</h2><div class="plots">'
        for result in results:
            yield _plot(result.label, plots.histogram_plot(result.curves, result.threshold))
        yield "</div>"


def _lamps(report: "Report") -> Iterator[str]:
    if results := [result for result in report.results if result.curves.lamp_errors]:
        worst = max(rate for result in results for rate in result.curves.lamp_errors.values())
        yield f'<h2>{_LAMP_ERRORS[report.task]}, by lamp direction</h2><div class="plots">'
        for result in results:
            yield _plot(result.label, plots.lamp_plot(result.curves, max(worst, 0.05)))
        yield "</div>"


def _mistakes(report: "Report") -> Iterator[str]:
    for result in report.results:
        if result.scored:
            yield f"<h2>Worst mistakes: {_text(result.label)}</h2>"
            if not result.mistakes:
                yield "<p>None among the usable faces.</p>"
        for kind, mistakes in groupby(result.mistakes, lambda mistake: mistake.kind):
            yield f'<h3>{_text(kind)}</h3><div class="mistakes">'
            yield from (f"<div>{''.join(_portraits(mistake))}</div>" for mistake in mistakes)
            yield "</div>"


def _portraits(mistake: Mistake) -> Iterator[str]:
    captions = ["probe", *(f"score {score:.4g}" for score in mistake.scores)]
    for sample, face, caption in zip(mistake.samples, mistake.faces, captions, strict=True):
        buffer = io.BytesIO()
        Image.fromarray(face.crop).save(buffer, "PNG")
        yield (
            f"<figure>{_image('png', buffer.getvalue(), sample.name)}<figcaption>"
            f"<b>{_text(sample.name)}</b><br>{caption}<br>"
            f"<small>{_text(sample.condition or sample.key)}</small></figcaption></figure>"
        )


def _plot(caption: str, svg: bytes) -> str:
    image = _image("svg+xml", svg, caption)
    return f"<figure><figcaption>{_text(caption)}</figcaption>{image}</figure>"


def _image(kind: str, data: bytes, description: str) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return f'<img alt="{_text(description)}" src="{source}">'


def _text(text: str) -> str:
    return html.escape(for_terminal(text))
