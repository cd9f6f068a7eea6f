"""The process of NumPy and SciPy, of PyTorch, of CuPy or of JAX. It runs the Python source that a workload's own file holds."""

import functools
import importlib
import itertools
import math
import sys
import textwrap
import time
import types

from libraries import open_library
from portable import names_for
from serving import hashed_bits, sample_positions, serve

COMPILERS = ("torch-compile", "jax")
serials = itertools.count()


def make_input(library, dtype, number, shape, low, span, ridge=None):
    values = library.cast(hashed_bits(library.positions(math.prod(shape)), number), dtype) * (span / 2**24) + low
    if ridge:
        values = names_for(library)["at"](values)[ridge["start"] : ridge["stop"] : ridge["step"]].add(ridge["height"])
    return values.reshape(shape)


def load(source, library, size, steps):
    """The source is a lambda, or a module that defines `run` or `prepare`, and perhaps `setup` and `compared`."""
    # torch.compile looks a function's globals up by the name of its module.
    module = types.ModuleType(f"workload{next(serials)}")
    sys.modules[module.__name__] = module
    vars(module).update(names_for(library), size=size, steps=steps)
    module.scipy = lambda name: importlib.import_module(f"{library.scipy}.{name}")
    module.setup = lambda *inputs: inputs
    module.compared = lambda result: result
    text = textwrap.dedent(source).strip()
    exec(f"run = {text}" if text.startswith("lambda") else text, vars(module))
    return module


@functools.cache
def load_compiled(source, library, size, steps):
    """Kept, so that the back ends of one GPU share a compilation."""
    module = load(source, library, size, steps)
    if hasattr(module, "run"):
        module.run = library.compile(module.run)
    return module


def digest_of(library, result):
    if isinstance(result, (list, tuple)):
        return [digest_of(library, one) for one in result]
    values = library.cast(result.reshape(-1), "float64")
    samples = values[library.xp.asarray(sample_positions(len(values)))].tolist()
    return {"size": len(values), "samples": samples, "magnitude": float(abs(values).mean())}


class Contestant:
    def __init__(self, name, task, source):
        library = self.library = open_library(task["device"]["backend"] != "cpu")
        module = (load_compiled if name in COMPILERS else load)(source, library, task["size"], task.get("steps"))
        hashed = [make_input(library, task["dtype"], number, **spec) for number, spec in enumerate(task["inputs"])]
        self.inputs = library.ready(module.setup(*hashed))
        self.run = module.prepare(task, *self.inputs) if hasattr(module, "prepare") else module.run
        self.compared = module.compared
        self.reads = task["reads"]
        self.note = str(importlib.import_module(name.removesuffix("-compile")).__version__)
        library.wait()

    def first(self):
        library = self.library
        library.release()
        self.start = library.forget_peak()
        began = time.perf_counter()
        result = self.run(*self.inputs)
        library.wait()
        seconds = time.perf_counter() - began
        self.peak = None if self.start is None else max(0, library.peak() - self.start)
        self.digest = digest_of(library, self.compared(result))
        del result
        library.release()
        return {"firstSeconds": seconds, "firstBytes": self.peak}

    def time(self, calls):
        library, run, inputs = self.library, self.run, self.inputs
        library.forget_peak()
        began = time.perf_counter()
        if self.reads:
            for _ in range(calls):
                library.read(run(*inputs))
        else:
            for _ in range(calls):
                run(*inputs)
        library.wait()
        seconds = (time.perf_counter() - began) / calls
        if self.start is not None:
            self.peak = max(self.peak, library.peak() - self.start)
        return {"seconds": seconds, "peakBytes": self.peak}


def warm(name, backend):
    """Pays what is paid once a process, so that it counts in no workload's first call."""
    library = open_library(backend != "cpu")
    x = make_input(library, "float32", 0, [64], 0, 1)
    if name in COMPILERS:
        library.compile(lambda a: a * a + 1)(x)
    library.wait()


contestants = {}


def answer(request):
    command, name = request["command"], request.get("contestant")
    if command == "warm":
        return warm(name, request["backend"])
    if command == "prepare":
        contestants[name] = Contestant(name, request["task"], request["source"])
        return {}
    if command == "first":
        return contestants[name].first()
    if command == "digest":
        return {"digest": contestants[name].digest, "note": contestants[name].note}
    if command == "time":
        return contestants[name].time(request["calls"])
    libraries = {contestant.library for contestant in contestants.values()}
    contestants.clear()
    for library in libraries:
        library.release()
    return {}


serve(answer)
