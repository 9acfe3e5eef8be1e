"""The Turbo-HMM kernels on plain arrays: shifts, and the illumination field."""

from anylight.turbo.decoder import Statistics, forward_backward, gaussian_transitions

__all__ = ["Statistics", "forward_backward", "gaussian_transitions"]
