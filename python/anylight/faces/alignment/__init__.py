"""Alignment, which corrects a detected face's position and cuts out its crops."""

ALIGNMENT_REVISION = 1
"""Rises with a change to the refiner, the framing or the sampling that shifts crops on average."""
