"""The workloads of perf/workloads/elimination.js, from the `linalg` module of NumPy or of PyTorch."""


def eliminations(linalg):
    return {"solve": linalg.solve, "cholesky": linalg.cholesky}
