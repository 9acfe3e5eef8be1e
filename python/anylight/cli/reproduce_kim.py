"""``anylight reproduce kim``: the paper's Table II beside our figures, then every normaliser."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from anylight.cli.output import print_table

if TYPE_CHECKING:
    from anylight.datasets import Dataset
    from anylight.evaluation import Row
    from anylight.matchers.jets import Jets

# Table II: rank-1 rates in percent for configurations 1 to 4, by our name for the normaliser.
TABLE_II = {
    None: ("none", 64.9, 78.38, 96.38, 66.46),
    "anisotropic": ("anisotropic", 96.4, 82.86, 99.38, 76.62),
    "enhanced_anisotropic": ("proposed", 97.2, 84.48, 100.0, 86.77),
}
NOT_RUN = """\
Configurations 1 and 2 need CMU PIE, and 4 needs Yale B's turned heads: they cannot be run.
Ours is the nearest to 3: 28 more Yale B people stand in for the 58 of PIE, the faces are
tight crops, and the landmarks are a fixed layout where the paper clicks them on each image."""


def kim(
    path: Annotated[Path, typer.Argument(help="The CroppedYale folder.")],
    normalizers: Annotated[
        bool, typer.Option(help="Also run every normaliser on the protocol frontal: a few minutes.")
    ] = True,
) -> None:
    """Print Kim et al.'s Table II beside our figures, then compare every normaliser."""
    from anylight.datasets import yaleb
    from anylight.matchers.jets import Jets
    from anylight.normalize import NORMALIZERS

    data = yaleb(path)
    paper, default = Jets.paper(), Jets(logarithm=False)
    matchers = {
        "equation 2": paper,
        "magnitude": Jets.paper(similarity="magnitude"),
        "displacement": Jets.paper(similarity="displacement"),
        "equation 2, fitted": Jets.paper(fit=True),
        "default jets": default,
    }
    grid = _measure(data, "kim", list(TABLE_II), matchers)
    labels, ours = [row[0] for row in TABLE_II.values()], [row[0] for row in grid]

    print(f"Table II: rank-1 %, and ours on the protocol kim ({ours[0].probes:,} probes)")
    print_table(
        ["normalisation", "paper 1", "paper 2", "paper 3", "paper 4", "ours 3"],
        [[*printed, _cell(row)] for printed, row in zip(TABLE_II.values(), ours, strict=True)],
    )
    print(f"\n{NOT_RUN}\n{verdict(ours[1].errors or 0, ours[2].errors or 0)}")
    print("\nThe same probes with other similarities, the fitted layout, and the default matcher")
    _print_grid(labels, matchers, grid)

    if normalizers:
        matchers = {"equation 2": paper, "default jets": default}
        grid = _measure(data, "frontal", [None, *NORMALIZERS], matchers)
        print(f"\nEvery normaliser on the protocol frontal ({grid[0][0].probes:,} probes)")
        _print_grid(["none", *NORMALIZERS], matchers, grid)


def verdict(anisotropic_errors: int, proposed_errors: int) -> str:
    """Say whether equation 6 beat plain anisotropic smoothing, as it does in the paper."""
    outcome = "reproduces" if proposed_errors < anisotropic_errors else "does not reproduce"
    return (
        f"The paper's gain over anisotropic smoothing {outcome}: "
        f"{proposed_errors} errors against {anisotropic_errors}."
    )


def _measure(
    data: "Dataset", protocol: str, names: Sequence[str | None], matchers: Mapping[str, "Jets"]
) -> list[list["Row"]]:
    """Return the overall figures of each normaliser in front of each matcher."""
    from anylight.evaluation import System, evaluate

    systems = [System(matcher, name) for name in names for matcher in matchers.values()]
    results = iter(evaluate(data, protocol, method=systems, progress=True).results)
    return [[next(results).overall for _ in matchers] for _ in names]


def _print_grid(
    labels: Sequence[str], matchers: Mapping[str, "Jets"], grid: Sequence[Sequence["Row"]]
) -> None:
    rows = ([label, *map(_cell, row)] for label, row in zip(labels, grid, strict=True))
    print_table(["normalisation", *matchers], rows)


def _cell(row: "Row") -> str:
    return f"{100 * (row.rank1 or 0):.2f} ({row.errors} wrong)"
