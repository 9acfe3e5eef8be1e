"""Perronnin and Dugelay's system: a trained Turbo-HMM with a model of illumination."""

from anylight.matchers.turbo_hmm.matcher import TurboHMM

__all__ = ["TurboHMM"]
