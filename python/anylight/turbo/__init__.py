"""The Turbo-HMM kernels on plain arrays: shifts, and the illumination field."""

from anylight.turbo.decoder import Statistics, forward_backward, gaussian_transitions
from anylight.turbo.illumination import solve_illumination

__all__ = ["Statistics", "forward_backward", "gaussian_transitions", "solve_illumination"]
