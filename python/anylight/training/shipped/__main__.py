"""The commands that rewrite the shipped fits, and those that measure them on unseen people."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from anylight.faces.alignment.refining import MODEL_FILE as REFINER_MODEL
from anylight.faces.quality.estimates import MODEL_FILE as QUALITY_MODEL
from anylight.matchers.elastic import Elastic
from anylight.matchers.elastic.matcher import SHIPPED as ELASTIC_MODEL
from anylight.matchers.hybrid.matcher import SHIPPED as HYBRID_MODEL
from anylight.matchers.jets import Jets
from anylight.matchers.model import BuiltinMatcher
from anylight.matchers.network import Network, NetworkMatcher
from anylight.matchers.registry import load_model
from anylight.matchers.turbo_hmm.matcher import SHIPPED_MODEL as TURBO_HMM_MODEL
from anylight.recognition.pipeline import Pipeline
from anylight.recognition.thresholds import SHIPPED as CALIBRATIONS
from anylight.recognition.thresholds import Calibration
from anylight.training.damage import FAMILIES
from anylight.training.labelled import LabelledFaces
from anylight.training.shipped import measures
from anylight.training.shipped.cache import cached, recall_embeddings
from anylight.training.shipped.corpus import load_corpus
from anylight.training.shipped.elastic import calibrated_elastic
from anylight.training.shipped.folds import ALL, HALVES, HeldOut, among, fold_file, save_fold
from anylight.training.shipped.hard_cases import load_hard_cases
from anylight.training.shipped.hybrid import (
    calibrated_hybrid,
    calibration_with_network,
    rendered_photos,
)
from anylight.training.shipped.quality import QualityExamples, save_quality_model
from anylight.training.shipped.refiner import fit_refiner
from anylight.training.shipped.turbo_hmm import fit_shipped_turbo_hmm
from anylight.training.shipped.uncalibrated import trial_calibration

app = typer.Typer(help=__doc__, add_completion=False, no_args_is_help=True)
Data = Annotated[Path, typer.Argument(help="The folder of data sets.")]
HardCases = Annotated[Path, typer.Argument(help="A folder of <set>/<case>/<person>/{a,b}.png.")]
Cache = Annotated[Path | None, typer.Option(help="A folder for faces and for the folds' fits.")]
Folds = Annotated[bool, typer.Option(help="Fit each half of the people instead, into --cache.")]
Fit = Callable[[tuple[int, ...]], tuple[BuiltinMatcher, Calibration]]


def _fit(method: str, fit: Fit, model_file: Path | None, cache: Path | None, folds: bool) -> None:
    """Fit on each half of the people, into the cache; or on all of them, into the package."""
    if not folds:
        model, calibration = fit(ALL)
        if model_file:
            model.save(model_file)
        calibration.save(CALIBRATIONS / f"{method}.json")
        return
    if not cache:
        raise typer.BadParameter("the folds need --cache.")
    for half in HALVES:
        save_fold(cache, method, half, *fit(half))


@app.command()
def elastic(data: Data, cache: Cache = None, folds: Folds = False) -> None:
    """Rewrite the model and the thresholds of elastic."""

    def fit(part: tuple[int, ...]) -> tuple[Elastic, Calibration]:
        return calibrated_elastic(load_corpus(data, cache), data, part)

    _fit("elastic", fit, ELASTIC_MODEL, cache, folds)


@app.command()
def hybrid(data: Data, cache: Cache = None, folds: Folds = False) -> None:
    """Rewrite the model and the thresholds of hybrid. Fit elastic in the same way first."""

    def fit(part: tuple[int, ...]) -> tuple[BuiltinMatcher, Calibration]:
        file = fold_file(cache, "elastic", part, ".npz") if folds and cache else ELASTIC_MODEL
        texture = load_model(file)
        assert isinstance(texture, Elastic)
        return calibrated_hybrid(_with_embeddings(load_corpus(data, cache), cache), texture, part)

    _fit("hybrid", fit, HYBRID_MODEL, cache, folds)


@app.command()
def network(data: Data, cache: Cache = None, folds: Folds = False) -> None:
    """Rewrite the thresholds of the network alone."""

    def fit(part: tuple[int, ...]) -> tuple[BuiltinMatcher, Calibration]:
        corpus, model = _with_embeddings(load_corpus(data, cache), cache), NetworkMatcher()
        return model, calibration_with_network(model, among(corpus, part), part)

    _fit("network", fit, None, cache, folds)


@app.command()
def turbo_hmm(data: Data, cache: Cache = None, folds: Folds = False) -> None:
    """Rewrite the model of turbo-hmm. Only the folds get thresholds, to measure with."""
    if folds:
        _fit_for_trial("turbo-hmm", fit_shipped_turbo_hmm, data, cache)
    else:
        fit_shipped_turbo_hmm(load_corpus(data, cache), ALL).save(TURBO_HMM_MODEL)


@app.command()
def jets(data: Data, cache: Cache = None) -> None:
    """Fit thresholds for jets on each half of the people, into --cache. None are shipped."""
    _fit_for_trial("jets", lambda corpus, half: Jets(), data, cache)


def _fit_for_trial(
    method: str,
    make: Callable[[LabelledFaces, tuple[int, ...]], BuiltinMatcher],
    data: Path,
    cache: Path | None,
) -> None:
    def fit(half: tuple[int, ...]) -> tuple[BuiltinMatcher, Calibration]:
        corpus = load_corpus(data, cache)
        model = make(corpus, half)
        return model, trial_calibration(model, corpus, half)

    _fit(method, fit, None, cache, folds=True)


@app.command()
def quality(data: Data, cache: Cache = None) -> None:
    """Rewrite the model of face.quality. With --cache, also fit two halves of the people there."""
    examples = QualityExamples.draw(load_corpus(data, cache))
    save_quality_model(examples.fit(ALL), QUALITY_MODEL)
    if cache:
        for half in (HALVES[0], HALVES[-1]):
            save_quality_model(examples.fit(half), fold_file(cache, "quality", half, ".npz"))


@app.command()
def refiner() -> None:
    """Rewrite the alignment refiner. It needs no data."""
    np.save(REFINER_MODEL, fit_refiner())


@app.command()
def measure(
    method: str,
    data: Data,
    hard_cases: HardCases,
    cache: Annotated[Path, typer.Option(help="The folder that holds the folds' fits.")],
    threshold: Annotated[float | None, typer.Option(help="Use this for all, and no fit.")] = None,
) -> None:
    """Measure a method on people whom its fit has not seen."""
    corpus = load_corpus(data, cache)
    held_out = HeldOut.fixed(method, threshold) if threshold else HeldOut.load(cache, method)
    hard = cached(cache, "hard", lambda: load_hard_cases(hard_cases, corpus))
    if method in ("hybrid", "network"):
        recall_embeddings(cache, Network(), [*corpus.faces, *hard.faces])
    for line in measures.report(held_out, corpus, hard, data):
        print(line, flush=True)


@app.command()
def unseen(
    data: Data,
    hard_cases: HardCases,
    families: Annotated[list[str], typer.Argument(help=f"Of {', '.join(FAMILIES)}.")],
    cache: Cache = None,
) -> None:
    """Fit elastic and hybrid on half of the people without some damage; measure the others."""
    if not set(families) < set(FAMILIES):
        raise typer.BadParameter(f"name some, but not all, of {', '.join(FAMILIES)}.")
    corpus = load_corpus(data, cache)
    hard = cached(cache, "hard", lambda: load_hard_cases(hard_cases, corpus))
    texture = calibrated_elastic(corpus, data, HALVES[0], families)
    recall_embeddings(cache, Network(), hard.faces)
    joined = calibrated_hybrid(_with_embeddings(corpus, cache), texture[0], HALVES[0], families)
    for model, calibration in (joined, texture):
        held_out = HeldOut([Pipeline(model, calibration=calibration)] * len(HALVES))
        for line in measures.hard_cases(held_out, among(hard, HALVES[-1])):
            print(f"{calibration.method}, {line}", flush=True)


def _with_embeddings(corpus: LabelledFaces, cache: Path | None) -> LabelledFaces:
    """Add the rendered photos, and run the network on every face."""
    corpus += cached(cache, "rendered", lambda: rendered_photos(corpus.people.max() + 1))
    recall_embeddings(cache, Network(), corpus.faces)
    return corpus


if __name__ == "__main__":
    app(prog_name="python -m anylight.training.shipped")
