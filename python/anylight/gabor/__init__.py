"""Gabor filter banks: dense and strided responses, and jets at points.

Every bank convolves, mirrors the image at its borders, and ignores a constant. Filters are ordered
by scale and then by orientation.
"""

from anylight.gabor.bank import Bank
from anylight.gabor.polar import PolarBank
from anylight.gabor.separable import GaborBank

__all__ = ["Bank", "GaborBank", "PolarBank"]
