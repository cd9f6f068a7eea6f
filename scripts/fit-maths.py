"""Derives the constants of the maths functions. Needs mpmath and NumPy.

    python3 scripts/fit-maths.py && npx prettier --write src/kernel/maths/coefficients.ts

Each polynomial minimises the worst relative error of the function that uses it. Its coefficients are rounded one at a
time, lowest first, and the rest are fitted again to make up for each rounding.
"""

from pathlib import Path

import numpy
from mpmath import mp, mpf

mp.prec = 256
POINTS = 400
PRECISION = {"float32": 24, "float64": 53}
MAX_EXPONENT = {"float32": 128, "float64": 1024}
OUTPUT = Path(__file__).parent.parent / "src/kernel/maths/coefficients.ts"


def rounded(value, bits):
    with mp.workprec(bits):
        return +value


def lawson(basis, target):
    """The combination of columns that is nearest to the target in the worst case, by reweighted least squares."""
    weights = numpy.ones(len(target))
    for _ in range(200):
        root = numpy.sqrt(weights)
        solution = numpy.linalg.lstsq(basis * root[:, None], target * root, rcond=None)[0]
        weights *= abs(basis @ solution - target)
        weights = weights / weights.sum() + 1e-30
    return solution


def minus(vector, factor, other):
    return [a - factor * b for a, b in zip(vector, other)]


def fit(low, high, sample, terms, bits):
    """`sample(x)` gives the polynomial's argument, its ideal value, and the result's relative change per unit."""
    nodes = [(low + high) / 2 + (high - low) / 2 * mp.cospi((i + mpf(0.5)) / POINTS) for i in range(POINTS)]
    samples = [sample(x) for x in nodes]
    columns = [[weight * argument**power for argument, _, weight in samples] for power in range(terms)]
    error = [weight * value for _, value, weight in samples]

    # Highest power first, so that the terms still to be fitted always span a prefix of this orthonormal basis.
    basis, norms = [], []
    for column in reversed(columns):
        for unit in basis:
            column = minus(column, mp.fdot(column, unit), unit)
        norms.append(mp.norm(column))
        basis.append([entry / norms[-1] for entry in column])

    coefficients = []
    for column in columns:
        residual = error
        for unit in basis:
            share = mp.fdot(residual, unit)
            residual = minus(residual, share, unit)
        share += lawson(numpy.array(basis, dtype=float).T, numpy.array(residual, dtype=float))[-1]
        coefficients.append(rounded(share / norms.pop(), bits))
        basis.pop()
        error = minus(error, coefficients[-1], column)
    return coefficients, max(map(abs, error))


def odd(function):
    """function(x) = x + x^3 P(x^2)"""
    return lambda x: (x * x, (function(x) - x) / x**3, x**3 / function(x))


def exp(r):
    """exp(r) = 1 + r P(r)"""
    return r, mp.expm1(r) / r, r / mp.exp(r)


def expm1(r):
    """expm1(r) = r + r^2 P(r)"""
    return r, (mp.expm1(r) - r) / r**2, r**2 / mp.expm1(r)


def log(s):
    """log((1 + s) / (1 - s)) = 2s + s^3 P(s^2)"""
    value = 2 * mp.atanh(s)
    return s * s, (value - 2 * s) / s**3, s**3 / value


def log_tail(s):
    """log((1 + s) / (1 - s)) = 2s + 2s^3 / 3 + s^5 P(s^2)"""
    value = 2 * mp.atanh(s)
    return s * s, (value - 2 * s - 2 * s**3 / 3) / s**5, s**5 / value


def cos(r):
    """cos(r) = 1 + r^2 P(r^2)"""
    return r * r, (mp.cos(r) - 1) / r**2, r**2 / mp.cos(r)


def erf(x):
    """erf(x) = x + x P(x^2)"""
    return x * x, mp.erf(x) / x - 1, x / mp.erf(x)


def erf_sigmoid(x):
    """erf(x) = y / sqrt(1 + y^2), where y = x + x P(x^2)"""
    rest = 1 - mp.erf(x) ** 2
    y = mp.erf(x) / mp.sqrt(rest)
    return x * x, y / x - 1, rest * x / y


def erf_tail(x):
    """erf(x) = 1 - 2^(x P(x)). Where erfc is negligible, the weight only keeps P from straying."""
    return x, mp.log(mp.erfc(x), 2) / x, x * (mp.erfc(x) + 2e-6) * mp.ln2


def erfc(t):
    """erfc(x) = exp(P(t) - x^2) / 2x, where t = (2 - x) / (2 + x)"""
    x = 2 * (1 - t) / (1 + t)
    return t, mp.log(2 * x * mp.erfc(x)) + x * x, 1


def cbrt_guess(x):
    """cbrt(x) = P(x)"""
    return x, mp.cbrt(x), 1 / mp.cbrt(x)


def cbrt(d):
    """cbrt(1 + d) = 1 + d P(d)"""
    return d, (mp.cbrt(1 + d) - 1) / d, d


def polynomials(dtype):
    """Rows of name, interval, sampler, and the number of terms in float32 and in float64."""
    half_ln2 = mp.ln2 / 2 * 1.001
    log_limit = (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1) * 1.001
    eighth_turn = mp.pi / 4 * 1.002
    erfc_limit = 10.3 if dtype == "float32" else 27.4
    rows = [
        ("exp", -half_ln2, half_ln2, exp, 5, 11),
        ("expm1", -half_ln2, half_ln2, expm1, 5, 11),
        ("log", 0, log_limit, log, 3, 7),
        ("logTail", 0, log_limit, log_tail, 3, 7),
        ("sin", 0, eighth_turn, odd(mp.sin), 3, 6),
        ("cos", 0, eighth_turn, cos, 4, 7),
        ("tan", 0, eighth_turn, odd(mp.tan), 7, 15),
        ("asin", 0, 0.5, odd(mp.asin), 5, 12),
        ("atan", 0, 0.5, odd(mp.atan), 5, 12),
        ("sinh", 0, 1, odd(mp.sinh), 4, 7),
        ("erf", 0, 0.875, erf, 7, 12),
        ("erfc", (2 - erfc_limit) / (2 + erfc_limit), 0.4, erfc, 12, 28),
        ("cbrtGuess", 1, 8, cbrt_guess, 5, 5),
        ("cbrt", -0.015, 0.04, cbrt, 4, 8),
    ]
    return [(*row[:4], row[4 if dtype == "float32" else 5]) for row in rows]


def parts(value, grids, bits):
    """Terms that add up to the value: a multiple of 2^-grid for each grid, then all that a float holds of the rest."""
    terms = []
    for grid in grids:
        terms.append(mp.ldexp(mp.nint(mp.ldexp(value - sum(terms), grid)), -grid))
    return [*terms, rounded(value - sum(terms), bits)]


def two_over_pi(dtype):
    """Signed digits in base 2^(precision // 2). The units digit is the third; the last is for the largest exponent."""
    width = PRECISION[dtype] // 2
    count = (MAX_EXPONENT[dtype] - PRECISION[dtype] + 1) // width + 11
    with mp.workprec(2048):
        rest, digits = mp.ldexp(2 / mp.pi, -2 * width), []
        for _ in range(count):
            digits.append(int(mp.nint(rest)))
            rest = mp.ldexp(rest - digits[-1], width)
    return digits


def entry(name, values, dtype):
    return f"{name}: [{', '.join(str(getattr(numpy, dtype)(value)) for value in values)}]"


def fitted(name, low, high, sample, terms, dtype):
    bits = PRECISION[dtype]
    coefficients, error = fit(mpf(low), mpf(high), sample, terms, bits)
    print(f"{dtype} {name}: {terms} terms, relative error {mp.nstr(mp.ldexp(error, bits), 3)} * 2^-{bits}")
    return coefficients


def table(dtype):
    bits = PRECISION[dtype]
    single = dtype == "float32"
    # A part times any exponent of the type, or times any quadrant count that is reduced directly, is exact.
    exponent_grid = [15 if single else 41]
    constants = {
        "ln2": parts(mp.ln2, exponent_grid, bits),
        "log10OfE": parts(1 / mp.ln10, [bits // 2 + 1], bits),
        "twoThirds": parts(mpf(2) / 3, [bits // 2], bits),
        "halfPi": parts(mp.pi / 2, [bits - 4], bits),
        "halfPiSteps": parts(mp.pi / 2, [11, 24, 37] if single else [28, 53, 83], bits),
    }
    constants.update((row[0], fitted(*row, dtype)) for row in polynomials(dtype))
    entries = [entry(name, values, dtype) for name, values in constants.items()]
    return f"{dtype}: {{\n{', '.join(entries)}, twoOverPi: {two_over_pi(dtype)} }}"


def main():
    tables = ",\n".join(table(dtype) for dtype in PRECISION)
    rows = [("erfSigmoid", 0, 4, erf_sigmoid, 9), ("erfCore", 0, 0.875, erf, 6), ("erfTail", 0.875, 4, erf_tail, 7)]
    extras = ", ".join(entry(row[0], fitted(*row, "float32"), "float32") for row in rows)
    OUTPUT.write_text(
        "// Written by scripts/fit-maths.py, which defines each entry. Polynomials start at their lowest power.\n"
        "/* oxlint-disable approx-constant */\n"
        f"export const coefficients = {{\n{tables}\n}} as const;\n\n"
        f"export const float32Only = {{ {extras} }} as const;\n"
    )


if __name__ == "__main__":
    main()
