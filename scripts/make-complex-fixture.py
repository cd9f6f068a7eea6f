"""Writes test/kernel/emulation/fixtures/complex.json: NumPy's special values, and mpmath's results elsewhere.

Each list of complex numbers is one line of text, with a real and an imaginary part for each number.
"""

import itertools
import json
from pathlib import Path

import mpmath
import numpy as np

from fixture_format import SPELLING

np.seterr(all="ignore")
mpmath.mp.prec = 4500
generator = np.random.default_rng(17)
inf, nan = np.inf, np.nan

FUNCTIONS = "sqrt sign exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh".split()
EXACT = {"exp2": lambda z: mpmath.exp(z * mpmath.ln2), "log2": lambda z: mpmath.log(z, 2)}


def text(values, digits=None):
    parts = [part for z in values for part in (z.real, z.imag)]
    words = [f"{part:.{digits}g}" if digits else str(part) for part in parts]
    return " ".join(SPELLING.get(word, word).removesuffix(".0") for word in words)


def grid(parts):
    return np.array([complex(re, im) for re, im in itertools.product(parts, parts)])


def pairs(first, second):
    return np.repeat(first, len(second)), np.tile(second, len(first))


def special(name, z):
    """NumPy's value. Its expm1 is a plain formula and its sign overlooks NaN, where the Array API standard has rules."""
    if name == "expm1":
        return np.exp(z) - 1
    if name == "sign":
        return np.where(np.isnan(z), complex(nan, nan), np.sign(z))
    return getattr(np, name)(z)


def arguments(dtype):
    """Ordinary numbers, those beside 0, ±1, ±i and the unit circle, and those at the ends of the range."""
    info = np.finfo(dtype)
    big, least, eps = float(info.max), float(info.smallest_normal), float(info.eps)
    edge = np.log(big)
    ordinary = generator.normal(size=(8, 2)) * 2.0 ** generator.integers(-3, 5, (8, 2))
    chosen = [
        (eps, -3 * eps), (-eps, eps**0.5), (1 + eps, eps), (-1, eps**3), (1, least * 8), (-eps, 1 - eps), (0.6, -0.8),
        (-2, 1e-3), (1e-3, np.pi / 2), (np.pi / 2, -1e-9), (0.3 / eps, -2), (5, 9 / eps), (big**0.5, -big**0.5),
        (-big, big), (big, least), (least * 3, -least * 2), (least * eps * 3, least * eps * 5), (edge + 0.3, 0.8),
        (-0.8, edge + 1), (2.04 * edge, least * eps), (-40, 3),
    ]  # fmt: skip
    return np.array([complex(*pair) for pair in [*ordinary, *chosen]], dtype)


def exactly(function, *operands):
    results = [function(*(mpmath.mpc(complex(z)) for z in row)) for row in zip(*operands)]
    return text(np.array([complex(z) for z in results]).astype(operands[0].dtype))


def accurate(dtype):
    z = arguments(dtype)
    w = np.where(np.arange(len(z)) % 3, z.conj(), np.roll(z, 1))
    bases, exponents = z[:15], (generator.integers(-12, 13, (15, 2)) / 8 @ [1, 1j]).astype(dtype)
    return {
        "arguments": text(z),
        "functions": {name: exactly(EXACT.get(name) or getattr(mpmath, name), z) for name in FUNCTIONS},
        "div": [text(z), text(w), exactly(lambda a, b: a / b, z, w)],
        "pow": [text(bases), text(exponents), exactly(mpmath.power, bases, exponents)],
    }


points = grid([0.0, -0.0, 0.5, -0.5, 1, -1, 2, -2, inf, -inf, nan])
operands = grid([0.0, -0.0, 1, -inf, nan])
a, b = pairs(operands, operands)
z, w = pairs(
    np.array([0, complex(-0.0, -0.0), 3, -2 + 0j, complex(-2, -0.0), inf, complex(1, -inf), nan]),
    np.array([0, 1, 2, -1, 0.25, -0.25, 1j, 2 + 1j, nan]),
)
content = {
    "source": f"scripts/{Path(__file__).name}, with NumPy {np.__version__} and mpmath {mpmath.__version__}",
    "special": {
        "arguments": text(points),
        "functions": {name: text(special(name, points), 4) for name in FUNCTIONS},
        # NumPy's power multiplies by 1 before it inverts, which turns 1 / inf into NaN.
        "pow": [text(z), text(w), text(np.where((w == -1) & np.isinf(z), 1 / z, z**w), 4)],
    },
    "pairs": {
        "operands": text(operands),
        "operations": {
            name: text(f(a, b), 4)
            for name, f in {"mul": np.multiply, "div": np.divide, "minimum": np.minimum, "maximum": np.maximum}.items()
        },
        "comparisons": {
            name: "".join(str(int(x)) for x in f(a, b))
            for name, f in {"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal}.items()
        },
    },
    "float32": accurate(np.complex64),
    "float64": accurate(np.complex128),
}
path = Path(__file__).parent.parent / "test/kernel/emulation/fixtures/complex.json"
path.write_text(json.dumps(content, indent=2) + "\n")
