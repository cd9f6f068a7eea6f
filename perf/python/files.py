"""The workloads of perf/workloads/files.js."""


def loader(np, task):
    """Gives the call that is timed, and what to compare of its result."""
    if task["python"] == "load_csv":
        return lambda: np.loadtxt(task["file"], delimiter=","), np.ravel
    from scipy.io import mmread

    return lambda: mmread(task["file"]), lambda matrix: np.ravel(matrix.sum(1))
