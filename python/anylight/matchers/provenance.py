"""A trained model's option ``trained_on``: whose faces it saw, and behind which normaliser."""

from typing import Any

from anylight.errors import ModelError
from anylight.matchers.model import Model


def checked_record(record: Any) -> dict[str, Any] | None:
    """Return a model file's ``trained_on``, which names a data set and its people, or is None."""
    match record:
        case None:
            return None
        case {"dataset": str(), "people": list(people)} if all(type(p) is str for p in people):
            if record.get("light") != "generated":
                checked_record(record.get("light"))
            return dict(record)
    raise ModelError("trained_on must name a data set and its people")


def check_normalizer(model: Model, normalizer: str | None) -> None:
    """Refuse to use a model that was trained behind one normaliser without it."""
    trained_behind = (model.options.get("trained_on") or {}).get("normalizer")
    if trained_behind not in (None, normalizer):
        instead = f"behind {normalizer}" if normalizer else "without it"
        raise ModelError(
            f"this {model.method} model was trained behind the normaliser {trained_behind}, and "
            f"does not hold {instead}. Give that one (normalize=, or --normalize), or train again."
        )
