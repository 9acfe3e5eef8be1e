"""Perronnin and Dugelay's comparison, slowly: one pair, dense solves, in float64."""

from types import SimpleNamespace

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm

from reference.turbo import belief_propagation


def steps_matrix(rows, cols):
    """Takes a field to its difference across each edge."""
    across, down = np.diff(np.eye(cols), axis=0), np.diff(np.eye(rows), axis=0)
    return np.vstack([np.kron(np.eye(rows), across), np.kron(down, np.eye(cols))])


def field_posterior(residual, variance, s2):
    """For one dimension: the mean and covariance, and the log prior and log volume there."""
    steps = steps_matrix(*residual.shape)
    residual, variance = residual.ravel(), variance.ravel()
    precision = np.diag(1 / variance) + steps.T @ steps / s2
    covariance = np.linalg.inv(precision)
    mean = covariance @ (residual / variance)
    prior = -0.5 * np.sum((steps @ mean) ** 2) / s2
    volume = -0.5 * ((len(mean) - 1) * np.log(s2) + np.linalg.slogdet(precision)[1])
    return SimpleNamespace(mean=mean, covariance=covariance, prior=prior, volume=volume)


def compare(model, query, template, *, light=True, iterations=3, rounds=1, s2_factor=1.0):
    """``model`` has weights, offsets, variances, transitions and s2."""
    rows, cols, dims = query.shape
    weights, offsets, variances = (
        np.asarray(array, float) for array in (model.weights, model.offsets, model.variances)
    )
    errors = np.empty((rows, cols, 25, dims))
    for y, x in np.ndindex(rows, cols):
        window = template[4 * y : 4 * y + 5, 4 * x : 4 * x + 5]
        errors[y, x] = query[y, x] - window.reshape(25, dims)
    mean = np.einsum("yxk,yxkd->yxd", weights, offsets)
    variance = np.einsum("yxk,yxkd->yxd", weights, variances + (offsets - mean[:, :, None]) ** 2)
    residual = errors[:, :, 12] - mean

    field, fields = np.zeros(query.shape), []
    for iteration in range(iterations):
        if light:
            share = s2_factor if iteration else 0.02
            fields = [
                field_posterior(residual[..., d], variance[..., d], share * float(model.s2[d]))
                for d in range(dims)
            ]
            field = np.stack([found.mean for found in fields], axis=1).reshape(query.shape)
        unlit = errors - field[:, :, None]
        terms = norm.logpdf(unlit[:, :, :, None], offsets[:, :, None], variances[:, :, None] ** 0.5)
        densities = terms.sum(-1) + np.log(weights)[:, :, None]
        emissions = logsumexp(densities, axis=-1)
        posterior = belief_propagation(
            emissions.reshape(rows, cols, 5, 5), model.transitions, rounds, 1e-9
        ).reshape(rows, cols, 25)
        for site in np.ndindex(rows, cols):
            shift = posterior[site].argmax()
            component = densities[site][shift].argmax()
            residual[site] = errors[site][shift] - offsets[site][component]
            variance[site] = variances[site][component]

    evidence = (posterior * emissions).sum(-1)
    return SimpleNamespace(
        score=evidence.sum() + sum(found.prior for found in fields),
        evidence=evidence,
        shifts=posterior @ (np.array(list(np.ndindex(5, 5))) - 2),
        field=field,
        fields=fields,
        errors=unlit,
        occupancy=posterior[..., None] * np.exp(densities - emissions[..., None]),
    )
