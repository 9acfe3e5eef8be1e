"""The turbo decoder, slowly: loopy belief propagation with full matrices, in float64."""

import numpy as np


def potential(taps, shifts):
    """The matrix from the shift at a site to the shift at the next."""
    radius = taps.shape[-1] // 2
    axes = []
    for axis_taps, count in zip(taps, shifts, strict=True):
        change = np.arange(count) - np.arange(count)[:, None]
        inside = np.abs(change) <= radius
        axes.append(inside * axis_taps[np.clip(change + radius, 0, 2 * radius)])
    return np.kron(*axes)


def belief_propagation(log_emissions, taps, rounds, floor):
    rows, cols, *shifts = log_emissions.shape
    flat = log_emissions.reshape(rows, cols, -1).astype(float)
    emissions = np.exp(flat - flat.max(-1, keepdims=True))
    inbox = {site: {} for site in np.ndindex(rows, cols)}

    def belief(site, without=None):
        product = emissions[site].copy()
        for sender, message in inbox[site].items():
            if sender != without:
                product *= message
        return product / product.sum()

    for _ in range(rounds):
        for direction, (dy, dx) in enumerate([(0, 1), (1, 0)]):
            edges = [((y, x), (y + dy, x + dx)) for y, x in np.ndindex(rows - dy, cols - dx)]
            matrices = {a: potential(taps[direction][a], shifts) + floor for a, _ in edges}
            for a, b in edges:
                inbox[b][a] = belief(a, without=b) @ matrices[a]
            for a, b in reversed(edges):
                inbox[a][b] = matrices[a] @ belief(b, without=a)
    return np.array([belief(site) for site in inbox]).reshape(log_emissions.shape)
