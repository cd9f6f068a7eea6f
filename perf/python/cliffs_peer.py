"""The other side of perf/cliffs: NumPy or PyTorch. The expressions come from perf/cliffs/cases.js."""

import functools
import importlib
import math
import time

from libraries import open_library
from serving import hashed_bits, sample_positions, serve


@functools.cache
def pool(library, length, number):
    return library.cast(hashed_bits(library.positions(length), number), "float32")


def make_input(library, length, number, shape, dtype, low, span):
    bits = pool(library, length, number)[: math.prod(shape)]
    values = (library.cast(bits, dtype) if dtype == "float64" else bits) * (span / 2**24) + low
    if not dtype.startswith("float"):
        values = values > 0 if dtype == "bool" else library.cast(values, dtype)
    return values.reshape(shape)


def least_seconds(batch, clock, seconds):
    """As `leastSeconds` of perf/cliffs/measure.js."""
    least, spent, calls = math.inf, 0, 1
    while spent < seconds:
        start = clock()
        batch(calls)
        elapsed = clock() - start
        if elapsed < seconds / 10:
            calls *= 4
        else:
            least, spent = min(least, elapsed / calls), spent + elapsed
    return least


def answer(request):
    library = open_library(request["device"] == "cuda")
    special = getattr(library.xp, "special", None) or importlib.import_module("scipy.special")
    inputs = [make_input(library, request["pool"], number, **spec) for number, spec in enumerate(request["inputs"])]
    scope = {"xp": library.xp, "special": special, "dense": library.dense}
    expression = eval(f"lambda {', '.join('abc'[: len(inputs)])}: {request['expression']}", scope)

    def batch(calls):
        for _ in range(calls):
            expression(*inputs)
        library.wait()

    result = expression(*inputs).reshape(-1)
    size = len(result)
    samples = library.cast(result[sample_positions(size)], "float64").tolist()
    del result
    clock = time.process_time if request["cpuTime"] else time.perf_counter
    return {"size": size, "samples": samples, "seconds": least_seconds(batch, clock, request["seconds"])}


serve(answer)
