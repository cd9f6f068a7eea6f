"""Writes the types in which NumPy's operands meet to test/conformance/fixtures/promotion.json. Needs NumPy 2."""
import numpy as np

from fixture_format import write

TYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128".split()


def row(dtype, others):
    return " ".join(np.result_type(dtype, other).name for other in others)


write("promotion.json", {
    "tensors": {dtype: row(dtype, TYPES) for dtype in TYPES},
    "numbers": {dtype: row(dtype, [1, 0.5]) for dtype in TYPES},
    "sums": {dtype: np.ones(1, dtype).sum().dtype.name for dtype in TYPES},
})
