"""The ``jets`` method: Gabor jets at 80 landmarks (Kim, Chung, Jung and Cho)."""

from anylight.matchers.jets.layout import BASE_POINTS
from anylight.matchers.jets.matcher import PAPER, Jets

__all__ = ["BASE_POINTS", "PAPER", "Jets"]
