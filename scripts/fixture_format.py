"""The form of the conformance fixtures, which test/support/expected.ts reads."""
import json
import pathlib
import sys

import numpy as np

SPELLING = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity", "True": "1", "False": "0"}


def encode(array):
    """One line of text: `int32 [2,2] 1 2 3 4`. Each float has the fewest digits that name it in its type.

    A complex number is its two parts.
    """
    array = np.asarray(array)
    numbers = np.stack([array.real, array.imag], -1) if np.iscomplexobj(array) else array
    words = [SPELLING.get(str(value), str(value)).removesuffix(".0") for value in numbers.flat]
    return " ".join([array.dtype.name, json.dumps(array.shape, separators=(",", ":")), *words])


def write(name, content):
    path = pathlib.Path(__file__).parent.parent / "test/conformance/fixtures" / name
    source = f"scripts/{pathlib.Path(sys.argv[0]).name}, with NumPy {np.__version__}"
    path.write_text(json.dumps({"source": source, **content}, indent=2) + "\n")
