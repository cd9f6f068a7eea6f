"""Writes NumPy's answer for every operator, in every type, to test/conformance/fixtures/operators.json.

Needs NumPy and mpmath. The operands are converted by linfuse's rules of types before NumPy sees them.
"""
import itertools
import math

import mpmath
import numpy as np

from fixture_format import encode, write

inf, nan = math.inf, math.nan
mpmath.mp.prec = 200
np.seterr(all="ignore")

# For each type, the values that one, two and three operands range over. No product of three is inexact.
FLOATS = [
    [nan, -inf, -1e30, -1000, -20.5, -2.5, -1.5, -1, -0.5, -0.3, -1e-20, -0.0, 0, 1e-20, 1e-4, 0.49999997, 0.5, 0.7, 1,
     1.5, 2, 2.5, 10, 89, 1000, 8388609, 1e30, 3.4e38, inf],
    [nan, -inf, -7, -1.5, -1, -0.0, 0, 0.1, 1, 3, 91, 1e30, inf],
    [nan, -2.5, 0, 0.75, inf],
]
VALUES = {
    "float32": FLOATS,
    "float64": [FLOATS[0] + [1e-300, 2**52 + 1, 1e300], FLOATS[1], FLOATS[2]],
    "int32": [
        [-(2**31), -16777217, -46341, -3, -1, 0, 1, 2, 7, 65537, 16777217, 2**31 - 1],
        [-(2**31), -7, -1, 0, 1, 2, 31, 32, 16777217, 2**31 - 1],
        [-(2**31), -3, 0, 5, 16777217],
    ],
    "uint32": [
        [0, 1, 2, 7, 65537, 16777217, 2**31, 2**32 - 1],
        [0, 1, 2, 7, 31, 32, 16777217, 2**31, 2**32 - 1],
        [0, 3, 2**31, 2**32 - 1],
    ],
    "bool": [[0, 1]] * 3,
}


def rounded(function):
    """Computed in extended precision and rounded once, so that the answer carries no error of NumPy's."""
    return lambda *operands: function(*(x.astype(np.longdouble) for x in operands)).astype(operands[0].dtype)


def precise(function, below, above):
    """A function that NumPy lacks, with its limits for arguments past -1e4 and 1e4."""
    def one(x):
        if math.isnan(x) or abs(x) > 1e4:
            return x if math.isnan(x) else below if x < 0 else above(x)
        value = float(function(mpmath.mpf(x)))
        return math.copysign(0, x) if value == 0 and function(mpmath.mpf(-1)) < 0 else value

    return lambda x: np.array([one(float(value)) for value in x]).astype(x.dtype)


def power(a, b):
    """NumPy refuses a negative power of an integer. linfuse truncates the true value."""
    if a.dtype.kind == "f":
        return rounded(np.power)(a, b)
    return np.where((b < 0) & (a != 1) & (a != -1), 0, np.power(a, np.where(b < 0, b & 1, b).astype(a.dtype))).astype(a.dtype)


def whole(function):
    return lambda x: function(x) if x.dtype.kind == "f" else x


def as_float(dtype):
    return dtype if dtype.startswith("float") else "float64"


def as_number(dtype):
    return "int64" if dtype == "bool" else dtype


def as_is(dtype):
    return dtype


def not_bool(dtype):
    return None if dtype == "bool" else dtype


def not_float(dtype):
    return None if dtype.startswith("float") else dtype


# Name: (the type it works in, or None for one that it refuses; its meaning). One table for each arity.
UNARY = {
    "neg": (not_bool, np.negative),
    "positive": (not_bool, np.positive),
    "abs": (as_is, np.abs),
    "re": (as_is, np.real),
    "im": (as_is, np.imag),
    "conj": (as_is, np.ndarray.conj),
    "angle": (as_float, np.angle),
    "sign": (as_number, np.sign),
    "square": (as_number, np.square),
    "rsqrt": (as_float, rounded(lambda x: 1 / np.sqrt(x))),
    **{name: (as_float, rounded(getattr(np, name)))
       for name in "sqrt cbrt reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh".split()},
    **{"a" + name: (as_float, rounded(getattr(np, "arc" + name))) for name in "sin cos tan sinh cosh tanh".split()},
    "erf": (as_float, precise(mpmath.erf, -1, lambda x: 1)),
    "erfc": (as_float, precise(mpmath.erfc, 2, lambda x: 0)),
    **{name: (as_is, whole(getattr(np, name))) for name in "floor ceil round trunc".split()},
    "sigmoid": (as_float, rounded(lambda x: 1 / (1 + np.exp(-x)))),
    "relu": (as_number, lambda x: np.maximum(x, np.zeros_like(x))),
    "softplus": (as_float, rounded(lambda x: np.logaddexp(np.zeros_like(x), x))),
    "silu": (as_float, precise(lambda x: x / (1 + mpmath.exp(-x)), -0.0, lambda x: x)),
    "gelu": (as_float, precise(lambda x: x * mpmath.ncdf(x), -0.0, lambda x: x)),
    "isNaN": (as_is, np.isnan),
    "isFinite": (as_is, np.isfinite),
    "isInf": (as_is, np.isinf),
    "signBit": (as_is, np.signbit),
    "bitwiseInvert": (not_float, np.invert),
    "not": (as_is, np.logical_not),
}
BINARY = {
    "add": (as_is, np.add),
    "sub": (not_bool, np.subtract),
    "mul": (as_is, np.multiply),
    "div": (as_float, np.divide),
    "floorDiv": (as_number, np.floor_divide),
    "mod": (as_number, np.mod),
    "pow": (as_number, power),
    "atan2": (as_float, rounded(np.arctan2)),
    "hypot": (as_float, rounded(np.hypot)),
    "minimum": (as_is, np.minimum),
    "maximum": (as_is, np.maximum),
    "copySign": (as_float, np.copysign),
    "nextAfter": (as_float, np.nextafter),
    "logAddExp": (as_float, rounded(np.logaddexp)),
    "eq": (as_is, np.equal),
    "ne": (as_is, np.not_equal),
    "lt": (as_is, np.less),
    "le": (as_is, np.less_equal),
    "gt": (as_is, np.greater),
    "ge": (as_is, np.greater_equal),
    **{name: (as_is, getattr(np, "logical_" + name)) for name in ["and", "or", "xor"]},
    **{"bit" + name: (not_float, getattr(np, "bitwise_" + name.lower())) for name in ["And", "Or", "Xor"]},
    "shiftLeft": (lambda dtype: not_float(as_number(dtype)), np.left_shift),
    "shiftRight": (lambda dtype: not_float(as_number(dtype)), np.right_shift),
}
TERNARY = {
    "mad": (as_number, lambda a, b, c: a * b + c),
    "where": (as_is, np.where),
    "clamp": (as_number, np.clip),
}

operands, answers = {}, {}
for dtype, values in VALUES.items():
    for arity, table in enumerate([UNARY, BINARY, TERNARY], 1):
        key = f"{dtype} {arity}"
        edges = np.array(values[arity - 1], dtype)
        columns = np.array(list(itertools.product(edges, repeat=arity)), dtype).T
        operands[key] = encode(edges)
        answers[key] = {
            name: encode(function(*columns.astype(working(dtype)))) if working(dtype) else None
            for name, (working, function) in table.items()
        }
write("operators.json", {"operands": operands, "answers": answers})
