"""The default matcher: Kim's jets, decoded by Perronnin's turbo passes."""

from anylight.matchers.elastic.matcher import Elastic

__all__ = ["Elastic"]
