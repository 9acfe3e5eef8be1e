"""A report's plots, as SVG. They hold none of the user's text: the page labels them."""

import io
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from anylight.evaluation.results import Curves
from anylight.metrics.checks import Floats

# Okabe and Ito's colours, which colour-blind readers tell apart. Further systems get dashes.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("solid", "dashed", "dotted")
_DET_TICKS = (0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8)


def style_of(system: int) -> tuple[str, str]:
    """Return the colour and the dash of a system's line."""
    turn, colour = divmod(system, len(_COLOURS))
    return _COLOURS[colour], _DASHES[turn % len(_DASHES)]


def cmc_plot(systems: Sequence[Curves]) -> bytes:
    figure, axes = _figure("rank", "probes found within that rank")
    for number, curves in enumerate(systems):
        if curves.cmc is not None:
            colour, dash = style_of(number)
            ranks = np.arange(1, len(curves.cmc) + 1)
            axes.plot(ranks, curves.cmc, color=colour, linestyle=dash, marker=".", clip_on=False)
    axes.set_ylim(min(max(axes.get_ylim()[0], 0), 0.99), 1)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _svg(figure)


def det_plot(systems: Sequence[Curves]) -> bytes:
    """Plot on normal-deviate scales. Rates beyond the axes, zero included, run along the edge."""
    figure, axes = _figure("false accepts", "false rejects")
    for number, curves in enumerate(systems):
        if curves.det is not None:
            colour, dash = style_of(number)
            x, y = map(_deviates, curves.det)
            axes.plot(x, y, color=colour, linestyle=dash, clip_on=False, zorder=3)
    ticks, labels = _deviates(_DET_TICKS), [f"{100 * tick:g}%" for tick in _DET_TICKS]
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
    limits = tuple(_deviates([0, 1]))
    axes.set(xlim=limits, ylim=limits)
    return _svg(figure)


def histogram_plot(curves: Curves, threshold: float | None) -> bytes:
    assert curves.histogram is not None
    edges, true, false = curves.histogram
    figure, axes = _figure("score", "share of the pairs of that kind")
    axes.stairs(false, edges, fill=True, alpha=0.6, color="#777777", label="two people")
    axes.stairs(true, edges, fill=True, alpha=0.6, color="#009e73", label="one person")
    if threshold is not None:
        axes.axvline(threshold, color="black", linestyle="dashed", linewidth=1, label="threshold")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    return _svg(figure)


def lamp_plot(curves: Curves, worst: float) -> bytes:
    """Plot each lamp's error rate, on a scale up to ``worst`` that all systems share."""
    figure, axes = _figure("lamp azimuth, degrees", "lamp elevation, degrees")
    x, y = np.array(list(curves.lamp_errors)).T
    rates = list(curves.lamp_errors.values())
    scale = PowerNorm(0.5, 0, worst)  # a square root, so that a good system's few errors show
    dots = axes.scatter(x, y, 60, rates, cmap="OrRd", norm=scale, edgecolors="#555555")
    figure.colorbar(dots, format=PercentFormatter(1), label="error rate")
    return _svg(figure)


def _deviates(rates: ArrayLike) -> Floats:
    return np.array([NormalDist().inv_cdf(rate) for rate in np.clip(rates, 3e-5, 0.95)])


def _figure(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.2, 3.8), layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()
