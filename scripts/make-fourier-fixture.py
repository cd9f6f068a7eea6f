"""Writes test/fft/fixtures/numpy.json: what NumPy and SciPy give for transforms, structured matrices and complex numbers."""

import json
from pathlib import Path

import numpy as np
import scipy.linalg

generator = np.random.default_rng(5)


def draw(*shape):
    """Eighths, which float32 holds exactly."""
    return generator.integers(-24, 25, shape) / 8


def listed(array):
    parts = {"re": array.real, "im": array.imag} if np.iscomplexobj(array) else {"re": array}
    return {"shape": array.shape, **{name: part.ravel().tolist() for name, part in parts.items()}}


real = draw(2, 3, 4)
values = real + 1j * draw(2, 3, 4)
calls = [
    ("fft", {}),
    ("fft", {"axis": 1, "norm": "ortho"}),
    ("fft", {"n": 6, "axis": 0, "norm": "forward"}),
    ("ifft", {"n": 3}),
    ("ifft", {"axis": -2, "norm": "forward"}),
    ("rfft", {}),
    ("rfft", {"n": 5, "axis": 1}),
    ("irfft", {"n": 6}),
    ("irfft", {"n": 7, "norm": "ortho"}),
    ("irfft", {"n": 1}),
    ("irfft", {"n": 8, "axis": 1}),
    ("fft2", {}),
    ("ifft2", {"s": [4, 2], "axes": [0, 2]}),
    ("rfft2", {"axes": [2, 1]}),
    ("irfft2", {"s": [3, 6]}),
    ("fftn", {}),
    ("ifftn", {"norm": "ortho"}),
    ("rfftn", {}),
    ("irfftn", {"s": [2, 2, 5], "axes": [0, 1, 2]}),
]
transforms = [
    {"name": name, "options": options, "result": listed(getattr(np.fft, name)(real if name[0] == "r" else values, **options))}
    for name, options in calls
]

c, r = draw(4), draw(3)
matrices = {
    "circulant": scipy.linalg.circulant(c),
    "toeplitz": scipy.linalg.toeplitz(c, r),
    "symmetric": scipy.linalg.toeplitz(c),
    "hankel": scipy.linalg.hankel(c, r),
    "triangular": scipy.linalg.hankel(c),
    "vandermonde": np.vander(c),
    "increasing": np.vander(c, 3, increasing=True),
}

z, w = draw(8) + 1j * draw(8), draw(8) + 1j * draw(8)
arithmetic = {
    "add": z + w,
    "sub": z - w,
    "mul": z * w,
    "div": z / w,
    "pow": z**w,
    "exp": np.exp(z),
    "log": np.log(z),
    "sqrt": np.sqrt(z),
    "square": z * z,
    "reciprocal": 1 / z,
    "conj": z.conj(),
    "neg": -z,
    "abs": abs(z),
    "angle": np.angle(z),
}

fixture = {
    "values": listed(values),
    "transforms": transforms,
    "structured": {"c": c.tolist(), "r": r.tolist(), "matrices": {name: m.tolist() for name, m in matrices.items()}},
    "z": listed(z),
    "w": listed(w),
    "arithmetic": {name: listed(result) for name, result in arithmetic.items()},
    "product": listed(z.reshape(2, 4) @ w.reshape(4, 2)),
}
path = Path(__file__).parent.parent / "test/fft/fixtures/numpy.json"
path.write_text(json.dumps(fixture, separators=(",", ":")) + "\n")
