"""From scores to answers: who this is, and whether two faces are one person."""

from anylight.calibration import DEFAULT_FAR, Calibration, check_far
from anylight.decision.identification import References, identify, identify_visit
from anylight.decision.results import Candidate, Identification, Status, Verification

__all__ = [
    "DEFAULT_FAR",
    "Calibration",
    "Candidate",
    "Identification",
    "References",
    "Status",
    "Verification",
    "check_far",
    "identify",
    "identify_visit",
]
