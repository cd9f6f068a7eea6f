"""NumPy and SciPy, working in place where that saves a temporary. They are imported late, since either may be missing."""

import math

from elimination import eliminations
from files import loader
from fourier import transforms
from order import numpy_orders
from serving import DRIFT, RATE, VOLATILITY, hashed_bits, serve, with_ridge
from shapes import SHAPES
from spectral import spectral


def mad(np):
    def expression(a, b, c):
        result = a * b
        result += c
        return result

    return expression


def black_scholes(np):
    from scipy.special import erf

    def normal(x):
        return (erf(x * math.sqrt(0.5)) + 1) * 0.5

    def expression(spot, strike, time):
        spread = np.sqrt(time) * VOLATILITY
        d1 = (np.log(spot / strike) + time * DRIFT) / spread
        return spot * normal(d1) - strike * np.exp(time * -RATE) * normal(d1 - spread)

    return expression


def distance(np):
    return lambda a, b: np.linalg.norm(a - b)


def softmax(np):
    def expression(x):
        result = x - x.max(1, keepdims=True)
        np.exp(result, out=result)
        result /= result.sum(1, keepdims=True)
        return result

    return expression


def stencil(np):
    def expression(u):
        result = u[:-2, 1:-1] + u[2:, 1:-1]
        result += u[1:-1, :-2]
        result += u[1:-1, 2:]
        result *= 0.1
        result += 0.6 * u[1:-1, 1:-1]
        return result

    return expression


def nearest(np):
    def expression(points, centres):
        difference = points[:, None] - centres
        return np.einsum("pcf,pcf->pc", difference, difference).argmin(1)

    return expression


def gemm(np):
    return np.matmul


WORKLOADS = {make.__name__: make for make in (mad, black_scholes, distance, softmax, stencil, nearest, gemm)}


def prepare(task, _name):
    import numpy as np

    def make_input(number, shape, low, span, ridge=None):
        bits = hashed_bits(np.arange(math.prod(shape), dtype=np.int64), number)
        return with_ridge(bits.astype(task["dtype"]) * (span / 2**24) + low, ridge).reshape(shape)

    if task.get("file"):
        expression, compared = loader(np, task)
    else:
        compared = np.ravel
        expression = (SHAPES | numpy_orders(np) | eliminations(np.linalg) | transforms(np) | spectral(np.linalg)).get(task["python"]) or WORKLOADS[task["python"]](np)
    inputs = [make_input(number, **spec) for number, spec in enumerate(task["inputs"])]

    def batch(calls):
        for _ in range(calls):
            expression(*inputs)

    result = compared(expression(*inputs))
    digest = {
        "size": result.size,
        "samples": result[task["positions"]].tolist(),
        "magnitude": float(np.abs(result).mean(dtype=np.float64)),
    }
    return {"digest": digest, "note": np.__version__}, batch


serve(prepare)
