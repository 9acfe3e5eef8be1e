"""The two sketches of the elastic matcher's search, slowly, from docs/elastic.md."""

import numpy as np

from reference.elastic import COLUMNS, ROWS


def products(dense, sparse, down, across):
    """Return each site's dot product at each of these shifts: 15 x 12 x down x across."""
    return np.array(
        [
            [dense[np.ix_(y + down, x + across)] @ sparse[i, j] for j, x in enumerate(COLUMNS)]
            for i, y in enumerate(ROWS)
        ]
    )


def signs(jets):
    return np.where(jets < 0, -1, 1)


def cheapest_nearby(costs, slack, price):
    """For each shift, the lowest cost within ``slack`` steps on each axis, with their price."""
    y, x = np.indices(costs.shape).reshape(2, -1)
    down, across = abs(y - y[:, None]), abs(x - x[:, None])
    moves = np.where(np.maximum(down, across) <= slack, price * (down + across), np.inf)
    return (costs.ravel() + moves).min(axis=1).reshape(costs.shape)


def rough(dense, sparse):
    shifts = np.arange(-6, 7, 2)
    agreeing = products(signs(dense[..., 12:]), signs(sparse[..., 12:]), shifts, shifts)
    blocks = ((12 - agreeing) / 2).reshape(3, 5, 4, 3, 7, 7).sum(axis=(1, 3))
    total = sum(cheapest_nearby(block, 2, 7) for block in blocks.reshape(-1, 7, 7))
    return 1 - 2 * total.min() / (180 * 12)


def at_middle(nodes, slack):
    """The lowest cost of a chain, for each shift of its middle node."""
    middle = len(nodes) // 2
    total = nodes[middle]
    for half in nodes[:middle], nodes[:middle:-1]:
        message = 0
        for node in half:
            message = cheapest_nearby(message + node, slack, 6)
        total = total + message
    return total


def close(dense, sparse):
    weights, shifts = np.rint(15 * dense), (np.arange(-6, 6), np.arange(-7, 8))
    gains = products(weights, signs(sparse), *shifts).reshape(5, 3, 12, 12, 15).sum(axis=1)
    costs = np.ceil(-gains / 2)
    costs = np.minimum(costs, 2 * costs + 30)
    lowest = at_middle([at_middle(row, 1) for row in costs], 3).min()
    return -2 * lowest / (15 * 180 * 24**0.5)


def mirrored(sparse):
    """The jets of the mirror image: each angle a turns to pi - a."""
    turned = sparse.reshape(15, 12, 2, 6, 2)[:, ::-1][:, :, :, [0, 5, 4, 3, 2, 1]]
    turned[..., 0, 1] *= -1
    return turned.reshape(15, 12, 24)
