"""Writes SciPy's sparse archives, and what it reads from the Matrix Market files of a folder, to
test/conformance/fixtures/sparse-files.json. Usage: make-sparse-fixture.py FOLDER. Needs SciPy."""
import base64
import hashlib
import io
import sys
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp

from fixture_format import write

dense = np.array([[1, 0, 0, 2, 0, 0], [0, 0, 3, 0, 0, 0], [0, 0, 0, 0, 0, 0], [4, 0, 0, 5, 0, -6]])


def archive(matrix, compressed=True):
    file = io.BytesIO()
    sp.save_npz(file, matrix, compressed=compressed)
    return base64.b64encode(file.getvalue()).decode()


def digest(path):
    """Of the row-major float64 elements: the real parts, and then the imaginary ones if there are any."""
    matrix = scipy.io.mmread(path)
    values = matrix.toarray() if sp.issparse(matrix) else matrix
    parts = [values.real, values.imag] if np.iscomplexobj(values) else [values]
    content = b"".join((part.astype("<f8") + 0.0).tobytes(order="C") for part in parts)
    return {"shape": values.shape, "complex": len(parts) == 2, "sha1": hashlib.sha1(content).hexdigest()}


folder = Path(sys.argv[1])
fixture = {
    "dense": dense.tolist(),
    "archives": {
        "csr float32": archive(sp.csr_matrix(dense, dtype="float32"), compressed=False),
        "csc int64": archive(sp.csc_array(dense)),
        "coo float64": archive(sp.coo_array(dense, dtype="float64")),
        "bsr float64": archive(sp.bsr_array(dense, blocksize=(2, 3), dtype="float64")),
        "dia int8": archive(sp.dia_array(dense, dtype="int8")),
    },
    "complex": archive(sp.csr_array(dense * 1j)),
    "files": {path.relative_to(folder).as_posix(): digest(path) for path in sorted(folder.rglob("*.mtx"))},
}
write("sparse-files.json", fixture)
