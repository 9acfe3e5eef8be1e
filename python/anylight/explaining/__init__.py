"""Why two faces got their score."""

from anylight.explaining.explanation import Explanation, explain

__all__ = ["Explanation", "explain"]
