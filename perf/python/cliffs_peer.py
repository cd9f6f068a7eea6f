"""The other side of perf/cliffs: NumPy on the CPU, or PyTorch on a GPU. The expressions come from perf/cliffs/cases.js."""

import functools
import math
import time
import types

from serving import hashed_bits, serve_lines


@functools.cache
def open_library(name, device):
    if name == "numpy":
        import numpy as np
        from scipy import special

        return types.SimpleNamespace(
            scope={"xp": np, "special": special, "dense": lambda x: np.array(x, order="C")},
            positions=lambda count: np.arange(count, dtype=np.int64),
            cast=lambda x, dtype: np.asarray(x).astype(dtype),
            wait=lambda: None,
        )
    import torch

    return types.SimpleNamespace(
        scope={"xp": torch, "special": torch.special, "dense": lambda x: x.contiguous()},
        positions=lambda count: torch.arange(count, device=device),
        cast=lambda x, dtype: x.to(getattr(torch, dtype)),
        wait=torch.cuda.synchronize if device == "cuda" else lambda: None,
    )


@functools.cache
def pool(opened, length, number):
    library = open_library(*opened)
    return library.cast(hashed_bits(library.positions(length), number), "float32")


def make_input(opened, length, number, shape, dtype, low, span):
    cast = open_library(*opened).cast
    bits = pool(opened, length, number)[: math.prod(shape)]
    values = (cast(bits, dtype) if dtype == "float64" else bits) * (span / 2**24) + low
    return (values > 0 if dtype == "bool" else values if dtype.startswith("float") else cast(values, dtype)).reshape(shape)


def least_seconds(batch, clock, seconds):
    """As `leastSeconds` of perf/cliffs/measure.js."""
    least, spent, calls = math.inf, 0, 1
    while spent < seconds:
        start = clock()
        batch(calls)
        elapsed = clock() - start
        spent += elapsed
        if elapsed >= seconds / 10:
            least = min(least, elapsed / calls)
        else:
            spent -= elapsed
            calls *= 4
    return least


def answer(request):
    opened = request["library"], request["device"]
    library = open_library(*opened)
    inputs = [make_input(opened, request["pool"], number, **spec) for number, spec in enumerate(request["inputs"])]
    expression = eval(f"lambda {', '.join('abc'[: len(inputs)])}: {request['expression']}", dict(library.scope))

    def batch(calls):
        for _ in range(calls):
            expression(*inputs)
        library.wait()

    result = expression(*inputs).reshape(-1)
    samples = library.cast(result[[min(at, len(result) - 1) for at in request["positions"]]], "float64").tolist()
    size = len(result)
    del result
    clock = time.process_time if request["cpuTime"] else time.perf_counter
    return {"size": size, "samples": samples, "seconds": least_seconds(batch, clock, request["seconds"])}


serve_lines(answer)
