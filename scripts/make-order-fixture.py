"""Writes cases of scans, sorting and counting to test/conformance/fixtures/order.json. Needs NumPy."""
import warnings

import numpy as np

from fixture_format import encode, write

warnings.simplefilter("ignore")
random = np.random.default_rng(5)
inf, nan = np.inf, np.nan
TYPES = ["float32", "float64", "int32", "uint32", "bool"]
topics = {}


def floats(values):
    return np.array(values, "float32")


def array(shape, dtype="float32"):
    values = random.integers(0 if dtype == "uint32" else -4, 5, shape)
    return np.asarray(values > 1 if dtype == "bool" else values).astype(dtype)


def add(topic, code, operands, answer, dtype=None, ulps=0):
    answer = np.asarray(answer)
    positions = topic != "scan" and answer.dtype == "int64"
    answer = answer.astype(dtype or ("int32" if positions else answer.dtype))
    case = {"code": code, "operands": [encode(operand) for operand in operands], "answer": encode(answer)}
    topics.setdefault(topic, []).append({**case, "ulps": ulps} if ulps else case)


def extremes(dtype):
    if dtype == "bool":
        return array(9, dtype)
    if dtype.startswith("float"):
        least, most = np.finfo(dtype).smallest_subnormal, np.finfo(dtype).max
        near = np.nextafter(np.array(1, dtype), 2)
        return np.array([0, nan, near, -0.0, inf, -least, 1, -nan, -inf, 0, most, -near, least, -0.0, -1, -most], dtype)
    limits = np.iinfo(dtype)
    return np.array([limits.max, 1, limits.min, limits.max - 1, 0, limits.max, limits.max // 2 + 1, 1], dtype)


cube, empty = array([3, 5, 6]), array([2, 0])

for name in ["cumsum", "cumprod"]:
    scan = getattr(np, name)
    for axis in [0, 1, -1]:
        add("scan", f"a.{name}({axis})", [cube], scan(cube, axis))
    for a in [floats([-0.0, -0.0, 0]), floats([1, inf, 2, -inf, 3]), floats([2, -inf, 0, 1]), floats([1, nan, 0])]:
        add("scan", f"a.{name}()", [a], scan(a))
    for a in [floats(3), empty, *(array([2, 3], dtype) for dtype in TYPES)]:
        add("scan", f"lf.{name}(a)", [a], scan(a))
    for a in [extremes("int32"), extremes("uint32")]:
        add("scan", f"lf.{name}(a, {{ dtype: '{a.dtype}' }})", [a], scan(a, dtype=a.dtype))
        if name == "cumsum":
            add("scan", "a.cumsum()", [a], a.cumsum())
    add("scan", f"a.{name}(1)", [empty], scan(empty, 1))
    shifted = np.insert(scan(cube, 1), 0, int(name == "cumprod"), 1)[:, :-1]
    add("scan", f"a.{name}(1, {{ exclusive: true }})", [cube], shifted)
add("scan", "a.cumsum({ exclusive: true })", [floats([1, inf, 2])], floats([0, 1, inf]))
for a in [np.arange(200, dtype="float32"), floats([2**-120, *[2**30] * 8, *[2**-30] * 8, 3])]:
    add("scan", "a.cumprod()", [a], a.cumprod())

for a in [*map(extremes, TYPES), empty, floats([7])]:
    add("sort", "a.sort()", [a], np.sort(a, kind="stable"))
    add("sort", "lf.argsort(a)", [a], np.argsort(a, kind="stable"))
for axis in [0, 1, None]:
    text = "null" if axis is None else axis
    add("sort", f"lf.sort(a, {text})", [cube], np.sort(cube, axis))
    add("sort", f"a.argsort({text})", [cube], np.argsort(cube, axis, kind="stable"))
for a in [extremes("float32"), extremes("int32")]:
    falling = len(a) - 1 - np.argsort(a[::-1], kind="stable")[::-1]
    add("sort", "a.argsort({ descending: true })", [a], falling)
    add("sort", "a.sort({ descending: true })", [a], a[falling])
    for k in [0, 1, 3, len(a)]:
        add("sort", f"a.topK({k}).indices", [a], falling[:k])
    add("sort", "lf.topK(a, 2).values", [a], a[falling[:2]])
add("sort", "a.topK(2, { axis: 1, largest: false }).indices", [cube], np.argsort(cube, 1, kind="stable")[:, :2])

for side in ["left", "right"]:
    for a in [extremes("float32"), extremes("float64"), extremes("uint32")]:
        rising = np.sort(a)
        add("search", f"a.searchSorted(b, {{ side: '{side}' }})", [rising, a], rising.searchsorted(a, side))
rows, wanted = np.sort(array([2, 7])), array([2, 3])
add("search", "lf.searchSorted(a, b)", [rows, wanted], [row.searchsorted(some) for row, some in zip(rows, wanted)])
add("search", "a.searchSorted(1.5)", [np.arange(4, dtype="int32")], 2)
add("search", "a.searchSorted(b)", [floats([]), wanted], np.zeros([2, 3], "int32"))

holed = floats([[1, nan, 3, 2], [4, 1, 3, 2], [inf, inf, 1, inf], [-inf, inf, 0, 1]])
for a, axes in [(cube, None), (cube, 1), (cube, (0, 2)), (holed, 1), (holed[:, :3], 1), (empty, 1), (empty, 0)]:
    text = "" if axes is None else list(axes) if isinstance(axes, tuple) else axes
    add("quantile", f"a.median({text})", [a], np.median(a, axes))
add("quantile", "lf.median(a, 0, { keepDims: true })", [cube], np.median(cube, 0, keepdims=True))
for dtype in TYPES[1:]:
    a = array(6, dtype)
    add("quantile", "a.median()", [a], np.median(a))
shares = [0, 0.125, 0.3, 0.5, 0.625, 1]
for method in ["linear", "lower", "higher", "nearest", "midpoint"]:
    answer = np.quantile(cube, shares, 1, method=method)
    add("quantile", f"a.quantile({shares}, 1, {{ method: '{method}' }})", [cube], answer, "float32", 2)
    add("quantile", f"a.quantile(b, 1, {{ method: '{method}' }})", [cube, floats(shares)], answer, "float32", 4)
add("quantile", "a.quantile(0.25, { keepDims: true })", [cube], np.quantile(cube, 0.25, keepdims=True))
# These lie on an element or halfway between two. NumPy's own interpolation gives NaN beside an infinity.
neighbours = [np.quantile(holed, [0, 0.5, 1], 1, method=method) for method in ["lower", "higher"]]
add("quantile", "a.quantile([0, 0.5, 1], 1)", [holed], np.mean(neighbours, 0), "float32")
a = random.random(11)
add("quantile", "lf.quantile(a, [[0.33], [0.999]])", [a], np.quantile(a, [[0.33], [0.999]]), ulps=2)


def added(base, index, values):
    result = base.copy()
    np.add.at(result, index, values)
    return result


index = np.array([2, 0, -1, 2, 2, -3], "int32")
for dtype in TYPES:
    a, c = array(4, dtype), array(6, dtype)
    add("scatter", "a.scatterAdd(b, c)", [a, index, c], added(a, index, c))
for axis in range(3):
    picked = (slice(None),) * axis + (index.reshape(2, 3),)
    c = array(cube[picked].shape)
    add("scatter", f"a.scatterAdd(b, c, {{ axis: {axis} }})", [cube, picked[-1], c], added(cube, picked, c))
b = random.integers(-5, 5, [3, 7, 6]).astype("int32")
c = array(b.shape)
answer = added(cube, (np.arange(3)[:, None, None], b, np.arange(6)), c)
add("scatter", "a.scatterAdd(b, c, { axis: 1, alongAxis: true })", [cube, b, c], answer)
answer = added(cube[:1], (0, b[:, :, :1], np.arange(6)), c)
add("scatter", "a.scatterAdd(b, c, { axis: 1, alongAxis: true })", [cube[:1], b[:, :, :1], c], answer)
a, c = floats([-0.0, 1, 2, 3]), floats([inf, 1, -inf, nan, inf])
add("scatter", "a.scatterAdd([1, 2, 1, 3, 2], b)", [a, c], added(a, [1, 2, 1, 3, 2], c))
add("scatter", "lf.scatterAdd(a, [1, 1, 3], 0.5)", [a], added(a, [1, 1, 3], 0.5))
add("scatter", "a.scatterAdd([], [])", [a], a)

labels, weights = random.integers(0, 7, 20).astype("int32"), array(20)
for a in [labels, labels.astype("uint32"), labels > 2, labels[:0]]:
    add("count", "a.bincount()", [a], np.bincount(a))
add("count", "a.bincount({ length: 9 })", [labels], np.bincount(labels, minlength=9))
add("count", "lf.bincount(a, { weights: b })", [labels, weights], np.bincount(labels, weights), "float32")
tenths = np.arange(31, dtype="float32") / 10
for a, code, options in [
    (tenths, "", {}),
    (tenths, "30", {"bins": 30}),
    (tenths.astype("float64"), "{ bins: 7 }", {"bins": 7}),
    (tenths, "6, { range: [0.1, 0.7] }", {"bins": 6, "range": (0.1, 0.7)}),
    (floats([2, 2]), "3", {"bins": 3}),
    (floats([]), "2", {"bins": 2}),
    (holed, "3, { range: [0, 3] }", {"bins": 3, "range": (0, 3)}),
    (holed, "[-Infinity, 1, 1, 2.5, Infinity]", {"bins": [-inf, 1, 1, 2.5, inf]}),
    (labels, "4", {"bins": 4}),
    (np.array([2**24, 2**24 + 1, 2**24 + 3], "int32"), "3", {"bins": 3}),
    (tenths[:20], "lf.tensor([0, 0.5, 2]), { weights: b }", {"bins": [0, 0.5, 2], "weights": weights}),
    (tenths, "[0, 1, 2.5], { density: true }", {"bins": [0, 1, 2.5], "density": True}),
]:
    counts, edges = np.histogram(a, **options)
    operands = [a, weights] if "weights" in options else [a]
    density = "density" in options
    add("count", f"a.histogram({code}).counts", operands, counts, "float32" if density else None, 2 * density)
    add("count", f"a.histogram({code}).edges", operands, edges, "float32" if a.dtype == "float32" else "float64")

for a in [cube, holed[0] * floats([0, 1, -0.0, 1]), empty, np.zeros([2, 2], "bool"), array([4, 1], "int32")]:
    add("select", "lf.stack(a.nonzero())", [a], np.stack(a.nonzero()))
for axis, length in [(0, 3), (1, 5), (-1, 4)]:
    mask = np.arange(length) % 3 != 1
    add("select", f"a.compress(b, {axis})", [cube, mask], cube.compress(mask, axis))
add("select", "a.compress(a.gt(1))", [cube], cube[cube > 1])
add("select", "a.compress(a.gt(9))", [cube], cube[cube > 9])
add("select", "lf.compress(a, [0, 2, 0.5, 0])", [cube], cube.compress([0, 2, 0.5, 0]))

write("order.json", {"topics": topics})
