"""Writes calls of the everyday functions with NumPy's answers to test/conformance/fixtures/everyday.json. Needs NumPy 2.3.

Positions and counts are recorded as int32, which is what linfuse gives. A list of answers is a list of tensors.
"""
import warnings
from math import inf, nan

import numpy as np

from fixture_format import encode, write

warnings.simplefilter("ignore")
f32 = np.float32


def scrambled(shape, modulus=61):
    return ((np.arange(np.prod(shape)) ** 2 * 37 + 5) % modulus - modulus // 3).reshape(shape).astype(f32)


v, m, t = scrambled([7]), scrambled([3, 5]), scrambled([2, 3, 4])
few, many = scrambled([4, 6], 7), scrambled([90], 53)
i, d, b = few.astype("int32"), m.astype("float64") + 0.1, m > 3
counts = np.array([2, 0, 3], "int32")
xs = np.array([0, 0.5, 2, 2.25, 4, 7, 7.5], f32)
gaps = np.array([[1, nan, 3, 8, nan], [nan] * 5, [nan, 5, nan, nan, nan], [4, -2, 7, 7, 0.5]], f32)
special = np.array([nan, inf, -0.0, 1, -inf, nan, 0, 1], f32)
pairs = np.array([[2, 1], [1, 5], [2, 1], [1, 4], [2, 0]], f32)
empty, one = np.zeros([0, 3], f32), f32(4)
inputs = {name: globals()[name] for name in "v m t few many i d b counts xs gaps special pairs empty one".split()}

topics = {}


def add(topic, cases, **notes):
    """`scale` is the size at which a rounded answer's error is counted. `reads` marks shapes that depend on values."""
    for code, answer in cases.items():
        parts = [np.asarray(part) for part in (answer if isinstance(answer, (list, tuple)) else [answer])]
        parts = [encode(part.astype("int32") if part.dtype == "int64" else part) for part in parts]
        topics.setdefault(topic, []).append({"code": code, "answers": parts, **notes})


add("making", {
    "lf.zerosLike(i)": np.zeros_like(i),
    "lf.onesLike(b)": np.ones_like(b),
    "lf.fullLike(i, 2.7)": np.full_like(i, 2.7),
    "lf.fullLike(m, v.slice(':5'))": np.full_like(m, v[:5]),
    "lf.onesLike(empty, { dtype: 'int32' })": np.ones_like(empty, "int32"),
    "lf.meshgrid(v, counts)": np.meshgrid(v, counts),
    "lf.meshgrid(counts, pairs, one)": np.meshgrid(counts, pairs, one),
    "lf.meshgrid(v, counts, { indexing: 'ij' })": np.meshgrid(v, counts, indexing="ij"),
    "lf.meshgrid(v)": np.meshgrid(v),
    "lf.tensor([[one, one.neg()], [0.5, v.sum()]])": np.array([[one, -one], [0.5, v.sum()]], f32),
    "lf.tensor([[m.row(0), [1, 2, 3, 4, 5]]])": np.array([[m[0], [1, 2, 3, 4, 5]]], f32),
    "lf.tensor([m, m], { dtype: 'int32', shape: [2, -1] })": np.array([m, m], "int32").reshape(2, -1),
    "lf.triuIndices(4)": np.triu_indices(4),
    "lf.triuIndices(5, 1, { columns: 3 })": np.triu_indices(5, 1, 3),
    "lf.triuIndices(3, { offset: -1 })": np.triu_indices(3, -1),
    "lf.trilIndices(4, -2)": np.tril_indices(4, -2),
    "lf.trilIndices(3, 1, { columns: 6 })": np.tril_indices(3, 1, 6),
    "lf.trilIndices(0)": np.tril_indices(0),
    "lf.unravelIndex(i.abs().mul(5), [2, 3, 4])": np.unravel_index(abs(i) * 5, [2, 3, 4]),
    "t.argmax().unravelIndex(t.shape)": np.unravel_index(t.argmax(), t.shape),
})
add("empty masks", {
    "m.index(lf.zeros([0], { dtype: 'bool' }))": m[np.zeros(0, bool)],
    "t.index(':', lf.zeros([3, 0], { dtype: 'bool' }))": t[:, np.zeros([3, 0], bool)],
    "m.clone().at(lf.zeros([0, 5], { dtype: 'bool' })).assign(9)": m,
}, reads=True)
add("axes and joins", {
    "t.moveAxis(0, -1)": np.moveaxis(t, 0, -1),
    "t.moveAxis([0, 2], [1, 0])": np.moveaxis(t, [0, 2], [1, 0]),
    "t.swapAxes(0, -1)": t.swapaxes(0, -1),
    "t.mT": t.mT,
    "lf.matrixTranspose(empty)": empty.mT,
    "t.unstack(-2)": np.unstack(t, axis=-2),
    "counts.unstack()": np.unstack(counts),
    "t.split(2, { axis: 2 })": np.split(t, 2, 2),
    "v.split([2, -2, 3, 99])": np.split(v, [2, -2, 3, 99]),
    "lf.broadcastArrays(counts.expandDims(1), v, one)": np.broadcast_arrays(counts[:, None], v, one),
    "lf.hstack([v, one, 2])": np.hstack([v, one, f32(2)]),
    "lf.hstack([t, t])": np.hstack([t, t]),
    "lf.vstack([m, v.slice(':5')])": np.vstack([m, v[:5]]),
    "lf.vstack([one, one])": np.vstack([one, one]),
    "lf.columnStack([pairs, v.slice(':5')])": np.column_stack([pairs, v[:5]]),
    "lf.concat([m, one, empty, t], null)": np.concatenate([m, one, empty, t], None),
    "m.repeat(2)": m.repeat(2),
    "t.repeat(3, -2)": t.repeat(3, -2),
    "m.repeat(0, 1)": m.repeat(0, 1),
    "one.repeat(3)": one.repeat(3),
    "m.repeat([2], 0)": m.repeat([2], 0),
    "m.repeat([0, 2, 0, 1, 0], { axis: 1 })": m.repeat([0, 2, 0, 1, 0], 1),
    "empty.repeat([], 0)": empty.repeat(np.zeros(0, int), 0),
})
add("empty masks", {
    "m.index(lf.zeros([0], { dtype: 'bool' }))": m[np.zeros(0, bool)],
    "t.index(':', lf.zeros([3, 0], { dtype: 'bool' }))": t[:, np.zeros([3, 0], bool)],
    "m.clone().at(lf.zeros([0, 5], { dtype: 'bool' })).assign(9)": m,
}, reads=True)
add("axes and joins", {"t.repeat(counts, 1)": t.repeat(counts, 1), "m.repeat(counts.max())": m.repeat(3)}, reads=True)
add("products", {
    "t.tensordot(t.moveAxis(0, 2))": np.tensordot(t, np.moveaxis(t, 0, 2)),
    "t.tensordot(few, 1)": np.tensordot(t, few, 1),
    "v.tensordot(m, 0)": np.tensordot(v, m, 0),
    "t.tensordot(t, [[2, 0], [-1, 0]])": np.tensordot(t, t, [[2, 0], [-1, 0]]),
    "t.tensordot(m, { axes: [1, 0] })": np.tensordot(t, m, [1, 0]),
    "i.tensordot(i)": np.tensordot(i, i),
    "empty.tensordot(empty, [0, 0])": np.tensordot(empty, empty, [0, 0]),
    "t.vecdot(few.col(0))": np.vecdot(t, few[:, 0]),
    "t.vecdot(m.slice(':, :4'), -2)": np.vecdot(t, m[:, :4], axis=-2),
    "b.vecdot(b)": np.vecdot(b, b),
    "empty.vecdot(empty, { axis: 0 })": np.vecdot(empty, empty, axis=0),
})
add("comparing", {
    "special.expandDims(1).isClose(special)": np.isclose(special[:, None], special),
    "special.isClose(special, { equalNaN: true })": np.isclose(special, special, equal_nan=True),
    "m.isClose(m.add(1), { rtol: 0.0625, atol: 0.25 })": np.isclose(m, m + 1, 0.0625, 0.25),
    "m.allClose(m.mul(1.000001))": np.allclose(m, m * f32(1.000001)),
    "m.allClose(m.mul(1.0001))": np.allclose(m, m * f32(1.0001)),
    "empty.allClose(1)": np.allclose(empty, 1),
    "i.arrayEqual(few)": np.array_equal(i, few),
    "v.arrayEqual(v.expandDims(0))": np.array_equal(v, v[None]),
    "special.arrayEqual(special)": np.array_equal(special, special),
    "special.arrayEqual(special, { equalNaN: true })": np.array_equal(special, special, True),
    "m.clamp(2)": m.clip(2),
    "i.clamp(null, 1)": i.clip(None, 1),
    "few.countNonzero(1).astype('int32')": np.count_nonzero(few, 1),
    "special.countNonzero({ keepDims: true }).astype('int32')": np.count_nonzero(special, keepdims=True),
    "m.isIn(v)": np.isin(m, v),
    "few.isIn(many, { invert: true })": np.isin(few, many, invert=True),
    "many.isIn(t.mul(2))": np.isin(many, t * 2),
    "special.tile(3).isIn(special.slice(':3').tile(9))": np.isin(np.tile(special, 3), special[:3]),
    "i.isIn([1.5, 3, 1e12, -1])": np.isin(i, [1.5, 3, 1e12, -1]),
    "i.isIn(3)": np.isin(i, 3),
    "lf.isIn(3, i)": np.isin(3, i),
    "m.isIn(empty)": np.isin(m, empty),
    "v.searchSorted(m, { sorter: v.argsort() })": np.searchsorted(v, m, sorter=v.argsort()),
})
every = dict(return_index=True, return_inverse=True, return_counts=True)
add("distinct values", {
    "few.unique()": np.unique(few),
    "i.uniqueValues()": np.unique(i),
    "b.unique()": np.unique(b),
    "special.unique()": np.unique(special),
    "special.uniqueValues()": np.unique(special, equal_nan=False),
    "Object.values(special.uniqueCounts())": np.unique_counts(special),
    "Object.values(few.uniqueInverse())": np.unique_inverse(few),
    "Object.values(many.uniqueAll())": np.unique_all(many),
    "Object.values(special.uniqueAll())": np.unique_all(special),
    "Object.values(empty.uniqueAll())": np.unique_all(empty),
    "Object.values(one.uniqueAll())": np.unique_all(one),
    "Object.values(pairs.uniqueAll({ axis: 0 }))": np.unique(pairs, axis=0, **every),
    "pairs.T.unique({ axis: -1 })": np.unique(pairs.T, axis=-1),
    "pairs.slice(':, :1').unique({ axis: 0 })": np.unique(pairs[:, :1], axis=0),
}, reads=True)
add("sampled values", {
    "t.diff()": np.diff(t),
    "v.diff(3)": np.diff(v, 3),
    "v.diff(9)": np.diff(v, 9),
    "v.diff(0)": np.diff(v, 0),
    "i.diff({ axis: 0, prepend: 1, append: i.slice(':2') })": np.diff(i, axis=0, prepend=1, append=i[:2]),
    "b.diff(2)": np.diff(b, 2),
    "m.cumsum(1, { includeInitial: true })": np.cumulative_sum(m, axis=1, include_initial=True),
    "empty.cumprod(0, { includeInitial: true })": np.cumulative_prod(empty, axis=0, include_initial=True),
})
at = np.array([-1, 0, 0.25, 2, 3, 7.5, 9, nan], f32)
AT = "lf.tensor([-1, 0, 0.25, 2, 3, 7.5, 9, NaN], { dtype: 'float32' })"
add("sampled values", {
    "v.gradient()": np.gradient(v),
    "m.gradient(0.3)": np.gradient(m, 0.3),
    "m.gradient(2, xs.slice(':5'))": np.gradient(m, 2, xs[:5]),
    "v.gradient(xs, { edgeOrder: 2 })": np.gradient(v, xs, edge_order=2),
    "t.gradient(0.5, { axis: -2, edgeOrder: 2 })": np.gradient(t, 0.5, axis=-2, edge_order=2),
    "pairs.gradient({ axis: 1 })": np.gradient(pairs, axis=1),
    "d.gradient(0.1, { axis: 1 })": np.gradient(d, 0.1, axis=1),
    "m.trapezoid()": np.trapezoid(m),
    "v.trapezoid(xs)": np.trapezoid(v, xs),
    "t.trapezoid({ dx: 0.1, axis: 1 })": np.trapezoid(t, dx=0.1, axis=1),
    "m.trapezoid(xs.slice(':3'), { axis: 0 })": np.trapezoid(m, xs[:3], axis=0),
    "m.trapezoid(m.flip(0))": np.trapezoid(m, m[::-1]),
    "empty.trapezoid({ axis: 0 })": np.trapezoid(empty, axis=0),
    f"{AT}.interp(xs, v)": np.interp(at, xs, v).astype(f32),
    f"{AT}.interp(xs, v, {{ left: 100, right: NaN }})": np.interp(at, xs, v, 100, nan).astype(f32),
    f"{AT}.interp([2], [5], {{ left: 1 }})": np.interp(at, [2], [5], 1).astype(f32),
    f"{AT}.interp([0, 2, 2, 7.5, 7.5], [1, 2, 3, 4, 5])": np.interp(at, [0, 2, 2, 7.5, 7.5], [1, 2, 3, 4, 5]).astype(f32),
    f"{AT}.interp([0, 2, 4, 7.5], [1, 2, NaN, 4])": np.interp(at, [0, 2, 4, 7.5], [1, 2, nan, 4]).astype(f32),
    "m.interp(xs.flip(), v, { period: 3.375 })": np.interp(m, xs[::-1], v, period=3.375).astype(f32),
    "one.interp(xs, v)": np.interp(one, xs, v).astype(f32),
    "d.interp([-9, 30], [0, 1])": np.interp(d, [-9, 30], [0, 1]),
}, scale=32)
w = abs(v[:5])
add("statistics", {
    "m.average()": np.average(m),
    "m.average({ weights: m.abs() })": np.average(m, weights=abs(m)),
    "m.average(0, { weights: counts, keepDims: true })": np.average(m, 0, counts.astype(f32), keepdims=True),
    "t.average([2, 1], { weights: few.slice(':, :3').abs() })": np.average(t, (2, 1), abs(few[:, :3])),
    "gaps.slice('::3').average(1, { weights: xs.slice(':5'), skipNaN: true })":
        np.ma.average(np.ma.masked_invalid(gaps[::3]), 1, xs[:5]).data.astype(f32),
    "m.corrcoef()": np.corrcoef(m, dtype=f32),
    "v.corrcoef(xs)": np.corrcoef(v, xs, dtype=f32),
    "v.corrcoef(lf.onesLike(v))": np.corrcoef(v, np.ones(7), dtype=f32),
    "d.corrcoef({ rowVar: false })": np.corrcoef(d, rowvar=False),
}, scale=1)
add("statistics", {
    "m.cov()": np.cov(m, dtype=f32),
    "d.cov({ rowVar: false, ddof: 0 })": np.cov(d, rowvar=False, ddof=0),
    "v.cov()": np.cov(v, dtype=f32),
    "m.cov(v.slice(':5'))": np.cov(m, v[:5], dtype=f32),
    "m.cov({ fWeights: [1, 2, 0, 3, 1] })": np.cov(m, fweights=[1, 2, 0, 3, 1]).astype(f32),
    "m.cov({ aWeights: v.slice(':5').abs() })": np.cov(m, aweights=w).astype(f32),
    "m.cov({ fWeights: [1, 2, 0, 3, 1], aWeights: v.slice(':5').abs(), ddof: 2 })":
        np.cov(m, fweights=[1, 2, 0, 3, 1], aweights=w, ddof=2).astype(f32),
    "m.slice(':, :1').cov()": np.cov(m[:, :1], dtype=f32),
    "empty.T.cov()": np.cov(empty.T, dtype=f32),
}, scale=128)
SKIP = "{ skipNaN: true }"
add("skipping NaN", {
    **{f"gaps.{name}({axis}, {SKIP})": getattr(np, "nan" + name)(gaps, axis)
       for name in "sum prod min max mean std median cumsum cumprod".split() for axis in (0, 1)},
    f"gaps.mean({SKIP})": np.nanmean(gaps),
    f"empty.mean(0, {SKIP})": np.nanmean(empty, 0),
    "gaps.variance(1, { skipNaN: true, ddof: 1, keepDims: true })": np.nanvar(gaps, 1, ddof=1, keepdims=True),
    f"gaps.argmin(0, {SKIP})": np.nanargmin(gaps, 0),
    f"gaps.argmax({SKIP})": np.nanargmax(gaps),
    f"i.max(0, {SKIP})": np.nanmax(i, 0),
    f"special.max({SKIP})": np.nanmax(special),
    f"gaps.quantile([0, 0.3, 1], 1, {SKIP})": np.nanquantile(gaps, [0, 0.3, 1], 1).astype(f32),
    f"gaps.quantile(one.div(5), {SKIP})": np.nanquantile(gaps, one / 5).astype(f32),
    **{f"gaps.quantile(0.4, 0, {{ skipNaN: true, method: '{method}' }})": np.nanquantile(gaps, 0.4, 0, method=method).astype(f32)
       for method in "lower higher nearest midpoint".split()},
    f"gaps.logSumExp(1, {SKIP})": np.log(np.nansum(np.exp(gaps), 1)),
    f"gaps.norm(1, {SKIP})": np.sqrt(np.nansum(gaps**2, 1)),
    "gaps.norm(0, { skipNaN: true, ord: -1 })": 1 / np.nansum(1 / abs(gaps), 0),
}, scale=1)
spectrum = np.fft.ihfft(v)
add("extensions", {
    "lf.linalg.vectorNorm(t, [0, 2], { ord: 1, keepDims: true })": np.linalg.vector_norm(t, axis=(0, 2), ord=1, keepdims=True),
    "lf.linalg.vectorNorm(m, { ord: Infinity })": np.linalg.vector_norm(m, ord=inf),
    "lf.linalg.vectorNorm(one)": np.linalg.vector_norm(one),
    "lf.linalg.matrixNorm(t)": np.linalg.matrix_norm(t),
    "lf.linalg.matrixNorm(t, { ord: -1, keepDims: true })": np.linalg.matrix_norm(t, ord=-1, keepdims=True),
    "lf.linalg.cholesky(m.matmul(m.T).triu(), { upper: true })": np.linalg.cholesky(m @ m.T, upper=True),
    "[lf.fft.ihfft(v).re, lf.fft.ihfft(v).im]": [spectrum.real, spectrum.imag],
    "lf.fft.hfft(lf.complex(v, xs), { n: 13 })": np.fft.hfft(v + 1j * xs, 13).astype(f32),
    "lf.fft.hfft(m)": np.fft.hfft(m),
    "lf.fft.irfft(lf.complex(v, xs))": np.fft.irfft(v + 1j * xs).astype(f32),
    "lf.fft.irfft2(t)": np.fft.irfft2(t),
    "lf.fft.irfftn(t, { axes: [2, 1] })": np.fft.irfftn(t, axes=[2, 1]),
    "lf.fft.hfft(m, { n: 4, axis: 0, norm: 'forward' })": np.fft.hfft(m, 4, 0, "forward"),
}, scale=64)
z, zs = (m + 1j * m[::-1]).astype("complex64"), (few + 1j * few[::-1]).astype("complex64")
holed = np.where(np.isnan(gaps), nan, gaps + 1j * v[:5]).astype("complex64")
Z, ZS, HOLED = "m.add(m.flip(0).mul({ re: 0, im: 1 }))", "few.add(few.flip(0).mul({ re: 0, im: 1 }))", "gaps.add(v.slice(':5').mul({ re: 0, im: 1 }))"
add("complex numbers", {
    **{f"((z) => [z.re, z.im])({code})": [answer.real, answer.imag] for code, answer in {
        f"{Z}.vecdot({Z}.row(0))": np.vecdot(z, z[0]),
        f"{Z}.cov({{ aWeights: xs.slice(':5') }})": np.cov(z, aweights=xs[:5]).astype("complex64"),
        f"{Z}.corrcoef()": np.corrcoef(z).astype("complex64"),
        f"m.average(1, {{ weights: {Z} }})": np.average(m, 1, z),
        f"{Z}.gradient(xs.slice(':5'), {{ axis: 1 }})": np.gradient(z, xs[:5], axis=1),
        f"{Z}.trapezoid({{ dx: 2 }})": np.trapezoid(z, dx=2),
        f"v.interp([-9, 0, 30], {Z}.col(0))": np.interp(v, [-9, 0, 30], z[:, 0]).astype("complex64"),
        f"lf.linalg.solve({ZS}.reshape([6, 2, 2]).add([[20, 0], [0, 20]]), v.slice(':2'))":
            np.linalg.solve(zs.reshape(6, 2, 2) + 20 * np.eye(2, dtype=f32), v[:2]),
        f"{HOLED}.mean(0, {SKIP})": np.nanmean(holed, 0),
    }.items()},
    f"{HOLED}.variance(0, {SKIP})": np.nanvar(holed, 0),
    f"{ZS}.isIn({ZS}.slice(':, :2').tile(3))": np.isin(zs, zs[:, :2]),
    f"{Z}.isClose(m, {{ atol: 9 }})": np.isclose(z, m, atol=9),
}, scale=64)
add("long masks", {
    "many.gt(3).isIn(many.gt(99))": np.isin(many > 3, many > 99),
    "many.gt(3).isIn(many.lt(0))": np.isin(many > 3, many < 0),
})
add("complex numbers", {f"{ZS}.uniqueInverse().inverseIndices": np.unique_inverse(zs).inverse_indices}, reads=True)

write("everyday.json", {"inputs": {name: encode(array) for name, array in inputs.items()}, "topics": topics})
