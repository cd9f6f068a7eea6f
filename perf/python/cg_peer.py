"""SciPy's and CuPy's conjugate gradients, for perf/workloads/cg.js. They are imported late, since either may be missing."""

import importlib
import inspect

from serving import hashed_bits, serve


def poisson(side, dtype):
    from scipy import sparse

    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side), dtype=dtype)
    matrix = sparse.csr_matrix(sparse.kronsum(line, line))
    matrix.eliminate_zeros()
    return matrix


def prepare(task, name):
    import numpy as np

    (spec,) = task["inputs"]
    bits = hashed_bits(np.arange(spec["shape"][0], dtype=np.int64), 0)
    b = bits.astype(task["dtype"]) * (spec["span"] / 2**24) + spec["low"]
    matrix = poisson(task["size"], task["dtype"])
    library = importlib.import_module(name)
    on_gpu = name == "cupy"
    if on_gpu:
        matrix, b = importlib.import_module("cupyx.scipy.sparse").csr_matrix(matrix), library.asarray(b)
    cg = importlib.import_module("cupyx.scipy.sparse.linalg" if on_gpu else "scipy.sparse.linalg").cg
    # Both libraries have renamed the relative tolerance.
    relative = "rtol" if "rtol" in inspect.signature(cg).parameters else "tol"

    def solve():
        return cg(matrix, b, maxiter=task["iterations"], atol=0.0, **{relative: 0.0})[0]

    def batch(calls):
        for _ in range(calls):
            solve()
        if on_gpu:
            library.cuda.Device().synchronize()

    x = solve().get() if on_gpu else solve()
    digest = {"size": x.size, "samples": x[task["positions"]].tolist(), "magnitude": float(np.abs(x).mean())}
    return {"digest": digest, "note": library.__version__}, batch


serve(prepare)
