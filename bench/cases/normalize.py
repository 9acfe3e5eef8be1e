"""Anisotropic smoothing beside SciPy and PyAMG, and every normaliser on its own.

All solvers start from the image, and end within 1e-3 of the exact field at every pixel. The peers
have every advantage that measured faster: float32, diagonal storage, the guess L = I, and the least
number of iterations that reaches this accuracy, found beforehand. anylight must find out by itself.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from anylight import load_image, normalize
from anylight.images import as_grey, save_image
from anylight.render import Lamp, render_face
from harness import Case, installed, python, real_data

TOLERANCE = 1e-3
SMOOTHNESS = 5


def cases() -> Iterator[Case]:
    for subset, lamp in [(1, "A+000E+00"), (3, "A-035E+15"), (5, "A+110E+15")]:
        name = f"multigrid 168x192, Yale B subset {subset}"
        yield Case(name, partial(solvers, partial(yale_face, lamp)), target=40)
    for name, image in [
        ("168x192, rendered face", partial(rendered_face, (192, 168))),
        ("512x512, rendered face", partial(rendered_face, (512, 512))),
        ("512x512, photo", photo),
    ]:
        yield Case(f"multigrid {name}", partial(solvers, image), target=40, slow="512" in name)
    for name, image in [
        ("rendered face", lambda shape: mirrored_to(rendered_face((512, 512)), shape)),
        ("photo", lambda shape: mirrored_to(photo(), shape)),
        ("noise", noise),
    ]:
        yield Case(f"multigrid 4000x3000, {name}", partial(large, image), target=0.334, slow=True)
    yield Case("multigrid, a batch of 168x192", batch, items=256)
    for name in normalize.NORMALIZERS:
        yield Case(f"normaliser {name}, 112x128", partial(alone, name))
    yield Case("anylight normalize, a folder of 168x192", folder, items=200, slow=True)


def yale_face(lamp):
    return load_image(real_data("CroppedYale") / "yaleB01" / f"yaleB01_P00{lamp}.pgm")


def rendered_face(shape):
    return as_grey(np.rint(255 * render_face(1, Lamp(40, 10), shape=shape)).astype(np.uint8))


def photo():
    """Return scikit-learn's sample photo, whose fine branches and railings make it a hard case."""
    from sklearn.datasets import load_sample_image

    grey = np.rint(255 * as_grey(load_sample_image("china.jpg"))).astype(np.uint8)
    return mirrored_to(as_grey(grey), (512, 512))


def noise(shape):
    return as_grey(np.random.default_rng(0).integers(0, 256, shape, np.uint8))


def mirrored_to(grey, shape):
    return np.pad(grey, [(0, side) for side in shape], "symmetric")[: shape[0], : shape[1]].copy()


def system(grey, dtype):
    levels = grey.astype(dtype).ravel() * 255 + 1
    width = grey.shape[1]
    bands = np.zeros((5, levels.size), dtype)
    for below, above, step in [(bands[1], bands[2], 1), (bands[3], bands[4], width)]:
        a, b = levels[:-step], levels[step:]
        below[:-step] = -SMOOTHNESS * np.minimum(a, b) / np.maximum(abs(a - b), 1)
        if step == 1:
            below[width - 1 :: width] = 0
        above[step:] = below[:-step]
    bands[0] = 1 - bands.sum(0)
    return sparse.dia_array((bands, [0, -1, 1, -width, width]), (levels.size,) * 2), levels


def by_splu(grey):
    matrix, levels = system(grey, np.float64)
    options = {"SymmetricMode": True}
    return linalg.splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0, options=options).solve(levels)


def by_cg(grey, iterations, callback=None):
    matrix, levels = system(grey, np.float32)
    inverse = 1 / matrix.diagonal()
    jacobi = linalg.LinearOperator(matrix.shape, inverse.__mul__, dtype=np.float32)
    return linalg.cg(
        matrix, levels, levels, rtol=0, maxiter=iterations, M=jacobi, callback=callback
    )


def by_pyamg(grey, iterations, callback=None):
    import pyamg

    matrix, levels = system(grey, np.float32)
    before, after = (("gauss_seidel", {"sweep": way}) for way in ("forward", "backward"))
    solver = pyamg.ruge_stuben_solver(matrix.tocsr(), presmoother=before, postsmoother=after)
    return solver.solve(levels, levels, tol=0, maxiter=iterations, accel="cg", callback=callback)


def solvers(make_image):
    grey = make_image()
    exact = by_splu(grey)

    def accurate(field):
        return abs(field.ravel() / exact - 1).max() < TOLERANCE

    def with_least_iterations(solve, most):
        reached = []
        solve(grey, most, lambda field: reached.append(accurate(field)))
        return partial(solve, grey, reached.index(True) + 1)

    ours = partial(normalize.estimate_illumination, grey, smoothness=SMOOTHNESS)
    assert accurate(256 * ours())
    return ours, installed(
        {
            "SciPy splu": lambda: partial(by_splu, grey),
            "SciPy CG": lambda: with_least_iterations(by_cg, 600),
            "PyAMG": lambda: with_least_iterations(by_pyamg, 20),
        }
    )


def large(make_image):
    """The peer is anylight itself, on as many pixels in images of 512x512."""
    small, whole = make_image((512, 512)), make_image((3000, 4000))

    def in_pieces():
        for _ in range(round(whole.size / small.size)):
            normalize.estimate_illumination(small)

    return partial(normalize.estimate_illumination, whole), {"anylight, 512x512": in_pieces}


def batch():
    faces = [rendered_face((192, 168))] * 256
    return partial(normalize.apply_many, faces, normalize.estimate_illumination), {}


def alone(name):
    return partial(normalize.NORMALIZERS[name], rendered_face((128, 112))), {}


def folder():
    temporary, face = TemporaryDirectory(), rendered_face((192, 168))
    root = Path(temporary.name)
    (root / "in").mkdir()
    for number in range(200):
        save_image(root / "in" / f"{number}.png", face)
    command = python("-m", "anylight", "normalize", root / "in", "--out", root / "out")
    return lambda keep=temporary: command(), {}
