"""PyTorch, eager and under torch.compile, without TF32."""

import functools
import itertools
import math
import os

from elimination import eliminations
from fourier import transforms
from order import TORCH_ORDERS
from serving import DRIFT, RATE, VOLATILITY, hashed_bits, serve, with_ridge
from shapes import SHAPES
from training import training
from spectral import spectral

# Each workload is a kernel or two, and a pool of compilers would still be starting while others are timed.
os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")

ROOT_HALF = math.sqrt(0.5)


def copy(x):
    return x.clone()


def mad(a, b, c):
    return a * b + c


def black_scholes(spot, strike, time):
    def normal(x):
        return ((x * ROOT_HALF).erf() + 1) * 0.5

    spread = time.sqrt() * VOLATILITY
    d1 = ((spot / strike).log() + time * DRIFT) / spread
    return spot * normal(d1) - strike * (time * -RATE).exp() * normal(d1 - spread)


def distance(a, b):
    return (a - b).square().sum().sqrt()


def softmax(x):
    return x.softmax(1)


def stencil(u):
    centre = u[1:-1, 1:-1]
    return centre + (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - centre * 4) * 0.1


def nearest(points, centres):
    return (points[:, None] - centres).square().sum(2).argmin(1)


def gemm(a, b):
    return a @ b


WORKLOADS = {work.__name__: work for work in (copy, mad, black_scholes, distance, softmax, stencil, nearest, gemm)}


def compile_static(function):
    import torch

    return torch.compile(function, dynamic=False, fullgraph=True)


compile_once = functools.cache(compile_static)


def first_call(task):
    """The chains of perf/workloads/first-call.js. Each is new code, as torch.compile limits the variants of one function."""
    counter = itertools.count(task["serial"] * 16)

    def expression(a, b):
        number = next(counter)
        names = [("sin", "cos", "tanh", "abs")[(number >> (2 * digit)) & 3] for digit in range(6)]
        chain = eval("lambda a, b: a" + "".join(f".{name}().add(b)" for name in names), {"__name__": __name__})
        return compile_static(chain)(a, b)

    return expression


def prepare(task, name):
    import torch

    device = "cpu" if task["device"]["backend"] == "cpu" else "cuda"
    if device == "cuda" and not torch.cuda.is_available():
        raise ModuleNotFoundError("PyTorch has no CUDA")
    torch.set_float32_matmul_precision("highest")
    torch.set_grad_enabled(False)

    def make_input(number, shape, low, span, ridge=None):
        bits = hashed_bits(torch.arange(math.prod(shape), dtype=torch.int64, device=device), number)
        return with_ridge(bits.to(getattr(torch, task["dtype"])) * (span / 2**24) + low, ridge).reshape(shape)

    inputs = [make_input(number, **spec) for number, spec in enumerate(task["inputs"])]
    if task["python"] == "first_call":
        expression = first_call(task)
    elif task["python"] == "training":
        expression = training(torch, inputs)
    else:
        expression = (SHAPES | TORCH_ORDERS | eliminations(torch.linalg) | transforms(torch) | spectral(torch.linalg)).get(task["python"]) or WORKLOADS[task["python"]]
        if name == "torch-compile":
            expression = compile_once(expression)
    reads = task["reads"]

    def batch(calls):
        for _ in range(calls):
            if reads:
                expression(*inputs).cpu()
            else:
                expression(*inputs)
        if device == "cuda":
            torch.cuda.synchronize()

    result = expression(*inputs).reshape(-1)
    digest = {
        "size": result.numel(),
        "samples": result[torch.tensor(task["positions"], device=device)].tolist(),
        "magnitude": result.abs().double().mean().item(),
    }
    return {"digest": digest, "note": str(torch.__version__)}, batch


def release():
    import torch

    torch.cuda.empty_cache()


serve(prepare, release)
