"""The workloads of perf/workloads/spectral.js, from the `linalg` module of NumPy or of PyTorch."""


def spectral(linalg):
    def eigh(a):
        values, vectors = linalg.eigh(a)
        return (vectors * vectors) @ abs(values)

    def svd(a):
        u, s, vt = linalg.svd(a, full_matrices=False)
        return (u * u) @ s + s @ (vt * vt)

    return {"eigh": eigh, "svd": svd}
