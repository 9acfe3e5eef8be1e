"""From what a gallery has recorded, and what a caller asks for, to its pipeline."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from anylight._support.notices import notify_once
from anylight.errors import GalleryError, ModelError
from anylight.faces import Detector
from anylight.faces.detectors.sources import is_stand_in
from anylight.gallery.pipeline import GalleryPipeline, Options
from anylight.gallery.storage.database import Database
from anylight.gallery.storage.settings import StoredPipeline, read_network
from anylight.matchers.model import Model, model_of
from anylight.matchers.network import Network
from anylight.matchers.protocol import Matcher
from anylight.matchers.registry import matcher_from_model
from anylight.recognition.identity import (
    Normalizer,
    normalizer_name,
    qualified_name,
)
from anylight.recognition.methods import matcher_with
from anylight.recognition.migration import adopted
from anylight.recognition.thresholds import Calibration


def stored_pipeline(stored: StoredPipeline, asked: Options, database: Database) -> GalleryPipeline:
    """Return the recorded pipeline with today's scorer. Asking for another one is an error."""
    label = database.label
    matcher = stored_matcher(stored, asked.method, asked.network, database)
    normalize = stored_normalizer(stored, asked.normalize, label)
    check_detector(stored, asked.detector, label)
    options = Options(matcher, normalize, asked.cropped, asked.detector)
    pipeline = with_stored_calibration(options, stored, label)
    if stored.calibration and pipeline.options.calibration is None:
        pipeline.calibration = None  # The shipped thresholds may be looser than the user's were.
        notify_once(
            f"{label}: its calibration was fitted on another version of {pipeline.label}, "
            "so it ranks faces but names nobody. Run anylight gallery set-calibration."
        )
    if asked.calibration is not None:
        given = adopted(asked.calibration, pipeline.matcher, pipeline.normalizer)
        if given is None or given != pipeline.calibration:
            raise GalleryError(
                f"{label}: was made with another calibration. Leave it out, or store the new one "
                "with anylight gallery set-calibration (in Python, gallery.set_calibration)."
            )
    return pipeline


def with_stored_calibration(
    options: Options, stored: StoredPipeline, label: str
) -> GalleryPipeline:
    """Return the pipeline of these options, with the gallery's calibration if that holds for it."""
    plain = GalleryPipeline(options, stored)
    if stored.calibration is None:
        return plain
    calibration = Calibration.from_json(stored.calibration, label)
    if calibration.detector not in (None, stored.detector or calibration.detector):
        return plain
    try:
        return GalleryPipeline(replace(options, calibration=calibration), stored)
    except ModelError:
        return plain


def stored_matcher(
    stored: StoredPipeline, asked: str | Matcher | None, network: Network | None, database: Database
) -> Matcher:
    """Return the recorded matcher. A method's name stands for whichever model was recorded."""
    label = database.label
    if stored.model is None:
        if asked is None or stored.method not in _names(qualified_name, asked, stored):
            raise _pass_again(label, "matcher", stored.method, "method")
        return matcher_with(asked, network)
    model = Model.from_bytes(stored.model, label)
    if model.method != stored.method:
        raise GalleryError(
            f"{label}: the record of its method is damaged. Restore it from a backup."
        )
    matcher: Matcher = matcher_from_model(model, label)
    if carried := carried_network(stored, database):
        if network is not None and network.describe() != carried.describe():
            raise _made_with(label, "another network or input range", "this one")
        network = network or carried
    matcher = matcher_with(matcher, network)
    if asked is None or asked == stored.method:
        return matcher
    given, own = model_of(asked), model_of(matcher)
    if given is None or own is None:
        other = asked if isinstance(asked, str) else qualified_name(asked)
    elif given.digest() == own.digest():
        return matcher
    else:
        other = "another model of it" if given.method == stored.method else given.method
    raise _made_with(label, f"the method {stored.method}", other)


def carried_network(stored: StoredPipeline, database: Database) -> Network | None:
    """Return the gallery's network, whose file is read when it is first needed."""
    model = Model.from_bytes(stored.model, database.label) if stored.model else None
    if model is None or "network" not in model.options:
        return None
    described = model.options["network"]
    return Network.described(described, partial(_network_file, database, described["sha256"]))


def stored_normalizer(
    stored: StoredPipeline, asked: str | Normalizer | None, label: str
) -> str | Normalizer | None:
    """Return the ``normalize=`` argument that gives the recorded normaliser."""
    if stored.normalizer in _names(normalizer_name, asked, stored):
        return asked
    if stored.normalizer and ":" in stored.normalizer:
        raise _pass_again(label, "normaliser", stored.normalizer, "normalize")
    if asked is None:
        return stored.normalizer
    made_with = f"the normaliser {stored.normalizer}" if stored.normalizer else "no normaliser"
    raise _made_with(label, made_with, str(normalizer_name(asked)))


def check_detector(stored: StoredPipeline, asked: str | Detector | None, label: str) -> None:
    """Refuse another detector than the recorded one: it would frame faces differently."""
    if stored.detector is None or asked is None or asked == stored.detector:
        return
    if isinstance(asked, str):
        other = asked
    elif (asked.name, asked.data) == (stored.detector, stored.detector_model):
        return
    else:
        other = "another model of it" if asked.name == stored.detector else asked.name
    remedy = "enrol the photos in a new gallery"
    raise GalleryError(
        f"{label}: was made with the detector {stored.detector}, not {other}, and never mixes two. "
        "Leave the detector out, or "
        f"{'run anylight gallery upgrade' if stored.detector_is_fallback else remedy}."
    )


def with_detector(stored: StoredPipeline, detector: Detector) -> StoredPipeline:
    """Return the record with this detector in it."""
    return replace(
        stored,
        detector=detector.name,
        detector_model=detector.data,
        detector_is_fallback=1 if is_stand_in(detector) else None,
    )


def _network_file(database: Database, sha256: str) -> bytes:
    if data := database.written_networks.pop(sha256, None):
        return data
    with database.reading() as connection:
        return read_network(connection, sha256)


def _names(
    name_of: Callable[..., str | None], code: object, stored: StoredPipeline
) -> set[str | None]:
    """Return what the record may call a user's code: format 1 left out some of its arguments."""
    return {name_of(code), name_of(code, format_1=stored.fingerprint is None)}


def _pass_again(label: str, role: str, name: str, option: str) -> GalleryError:
    return GalleryError(
        f"{label}: was made with your own {role} {name}, and a gallery never imports code. "
        f"Pass it again ({option}=, or --{option})."
    )


def _made_with(label: str, recorded: str, asked: str) -> GalleryError:
    return GalleryError(
        f"{label}: was made with {recorded}, not {asked}. Leave the option out, or change the "
        "gallery with anylight gallery rebuild (in Python, gallery.rebuild)."
    )
