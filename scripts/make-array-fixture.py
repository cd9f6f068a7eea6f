"""Writes JS expressions with NumPy's answers to test/conformance/fixtures/arrays.json. Needs NumPy and SciPy.

The makers in the expressions default to float32. Positions are recorded as int32, which is what linfuse gives.
"""
import math

import numpy as np
import scipy.special

from fixture_format import encode, write

np.seterr(all="ignore")
f32 = np.float32
inf, nan = math.inf, math.nan


def scrambled(shape, dtype):
    """Distinct whole numbers in no order, so that a misplaced element shows."""
    size = math.prod(shape)
    return (np.arange(size) * 37 % 61 - (0 if dtype == "uint32" else 20)).reshape(shape).astype(dtype)


v, m, t = scrambled([7], "float32"), scrambled([3, 5], "float32"), scrambled([2, 3, 4], "float32")
square, i, u = scrambled([4, 4], "float32"), scrambled([3, 5], "int32"), scrambled([3, 5], "uint32")
d = scrambled([3, 5], "float64") + 0.1
b = m > 3
picks = np.array([2, 0, -1, 2], "int32")
grid = np.array([[1, 0], [2, 2], [0, -2]], "int32")
special = np.array([[1, nan, 3, nan], [-inf, -inf, -inf, -inf], [2, inf, 2, -inf], [5, 5, -1, -1]], f32)
empty = np.zeros([0, 3], f32)
inputs = {name: globals()[name] for name in "v m t square i u d b picks grid special empty".split()}

topics = {}


def add(topic, cases, exact=True):
    for code, answer in cases.items():
        answer = np.asarray(answer)
        answer = answer.astype("int32") if ".arg" in code and answer.dtype == "int64" else answer
        topics.setdefault(topic, []).append({"code": code, "answer": encode(answer), **({} if exact else {"rounded": True})})


def changed(array, index, value):
    result = array.copy()
    result[index] = value
    return result


add("views", {
    "t.reshape([4, -1])": t.reshape(4, -1),
    "t.flatten()": t.flatten(),
    "m.T": m.T,
    "t.T": t.T,
    "t.transpose([1, 2, 0])": t.transpose(1, 2, 0),
    "t.transpose([0, -1, 1]).reshape([3, 8])": t.transpose(0, 2, 1).reshape(3, 8),
    "v.slice('1:-1')": v[1:-1],
    "v.slice('::-2')": v[::-2],
    "v.slice('-100:100:3')": v[-100:100:3],
    "v.slice('5:2')": v[5:2],
    "v.slice(-2)": v[-2],
    "m.slice('1:, ::2')": m[1:, ::2],
    "m.slice('::-1, 3:0:-1')": m[::-1, 3:0:-1],
    "t.slice(1, ':', { start: 3, step: -2 })": t[1, :, 3::-2],
    "t.slice(':, -1')": t[:, -1],
    "m.row(-1)": m[-1],
    "m.col(3)": m[:, 3],
    "m.diagonal()": m.diagonal(),
    "m.flip()": np.flip(m),
    "t.flip(1)": np.flip(t, 1),
    "v.broadcastTo([2, 7])": np.broadcast_to(v, [2, 7]),
    "m.expandDims(1).broadcastTo([3, 2, 5])": np.broadcast_to(m[:, None], [3, 2, 5]),
    "m.slice(':, 1:2').squeeze()": m[:, 1:2].squeeze(),
    "v.roll(3)": np.roll(v, 3),
    "m.roll(-7, 1)": np.roll(m, -7, 1),
    "m.roll(2)": np.roll(m, 2),
    "v.tile([2, 2])": np.tile(v, [2, 2]),
    "m.tile(2)": np.tile(m, 2),
    "m.tril()": np.tril(m),
    "t.triu(1)": np.triu(t, 1),
    "special.tril(-1)": np.tril(special, -1),
    "i.T.slice('1:').flatten()": i.T[1:].flatten(),
    "u.T.slice('1:').flatten()": u.T[1:].flatten(),
    "b.T.slice('1:').flatten()": b.T[1:].flatten(),
    "d.T.slice('1:').flatten()": d.T[1:].flatten(),
    "empty.T": empty.T,
    "t.slice('::-1, 1:').T.slice('1::2').flip(0).slice(':, :, 0')": np.flip(t[::-1, 1:].T[1::2], 0)[:, :, 0],
    "t.T.reshape([6, 4]).slice('1:5').T.diagonal()": t.T.reshape(6, 4)[1:5].T.diagonal(),
    "v.broadcastTo([7, 7]).T.slice('::-1').diagonal()": np.broadcast_to(v, [7, 7]).T[::-1].diagonal(),
    "t.reshape([1, 2, 1, 3, 2, 1, 2, 1]).T": t.reshape(1, 2, 1, 3, 2, 1, 2, 1).T,
    "t.add(m.slice(':, :1')).mul(v.slice(':4'))": (t + m[:, :1]) * v[:4],
})

add("joining and padding", {
    "lf.concat([m, m.slice('1:')])": np.concatenate([m, m[1:]]),
    "lf.concat([m, i.slice(':, :2'), empty.T, m.neg()], -1)": np.concatenate([m, i[:, :2].astype(f32), empty.T, -m], -1),
    "lf.concat(Array.from({ length: 40 }, (_, k) => lf.tensor([k, -k])))": f32([[k, -k] for k in range(40)]).flatten(),
    "lf.stack([v, v.flip()])": np.stack([v, v[::-1]]),
    "lf.stack([b, b.not()], 2)": np.stack([b, ~b], 2),
    "m.pad(1)": np.pad(m, 1),
    "i.pad([[0, 2], [1, 0]], { value: -9 })": np.pad(i, [[0, 2], [1, 0]], constant_values=-9),
    "empty.pad(1, { value: NaN })": np.pad(empty, 1, constant_values=nan),
    **{f"m.pad([[1, 2], [3, 0]], {{ mode: '{mode}' }})": np.pad(m, [[1, 2], [3, 0]], mode)
       for mode in ["edge", "reflect", "symmetric", "wrap"]},
    **{f"v.slice(':{n}').pad([[8, 7]], {{ mode: '{mode}' }})": np.pad(v[:n], [[8, 7]], mode)
       for mode, n in [("reflect", 3), ("reflect", 1), ("symmetric", 3), ("wrap", 3)]},
})

add("gathers", {
    "v.take(picks)": v[picks],
    "m.take(picks)": m[picks],
    "m.take([4, 4, 0], 1)": m[:, [4, 4, 0]],
    "t.take(grid, 1)": t.take(grid, 1),
    "b.take(picks.slice(0), -1)": b[:, 2],
    "d.take(picks)": d[picks],
    "m.takeAlongAxis(grid, 1)": np.take_along_axis(m, grid, 1),
    "i.T.takeAlongAxis(grid.T, 0)": np.take_along_axis(i.T, grid.T, 0),
    "m.takeAlongAxis(m.argmax(1, { keepDims: true }), 1)": m.max(1, keepdims=True),
    "v.take(picks.add(2).take(picks))": v[(picks + 2)[picks]],
    # An index in a tensor cannot raise, and is clamped.
    "v.take(lf.tensor(Int32Array.of(7, -8, 2147483647, -2147483648)), { mode: 'clip' })": v[[6, 0, 6, 0]],
    "v.take(lf.tensor(Uint32Array.of(1, 7, 2147483648, 4294967295)), { mode: 'clip' })": v[[1, 6, 6, 6]],
    "m.dynamicSlice(picks.slice(0), 2, 1)": m[:, 2:4],
    "v.dynamicSlice(picks.slice(0).mul(50), 3, { mode: 'clip' })": v[4:],
})

part, rows = np.s_[1:, ::2], [2, 0]
add("assignment", {
    "m.assign(v.slice(':5')), m": np.broadcast_to(v[:5], m.shape),
    "m.addAssign(i), m.subAssign(2), m.mulAssign(m), m.divAssign(4), m": (m + i.astype(f32) - 2) ** 2 / 4,
    "m.at('1:, ::2').assign(7), m": changed(m, part, 7),
    "m.at('1:, ::2').addAssign(v.slice(':3')), m": changed(m, part, m[part] + v[:3]),
    "i.at('1:, ::2').subAssign(3), i": changed(i, part, i[part] - 3),
    "d.at('1:, ::2').mulAssign(-2), d": changed(d, part, d[part] * -2),
    "m.at('1:, ::2').divAssign(4), m": changed(m, part, m[part] / 4),
    "m.at(-1, 2).assign(99), m": changed(m, (-1, 2), 99),
    "b.at(1).assign(b.row(0).not()), b": changed(b, 1, ~b[0]),
    "t.at(':', 1, { step: -3 }).assign([[1, 2], [3, 4]]), t": changed(t, np.s_[:, 1, ::-3], [[1, 2], [3, 4]]),
    "v.at('1:').assign(v.slice(':-1')), v": changed(v, np.s_[1:], v[:-1]),
    "v.at('::-1').assign(v), v": v[::-1],
    "v.at('3:3').assign(1), v": v,
    "[0, 1, 2].forEach((k) => (m.at(k).assign(m.row(k - 1).add(k)), lf.evaluate(m))), m": m[-1] + f32([[0], [1], [3]]),
    "lf.stack([v.clone(), (v.at(2).assign(0), lf.evaluate(v), v)])": np.stack([v, changed(v, 2, 0)]),
    "m.at(b).assign(0), m": changed(m, b, 0),
    "i.at(b).addAssign(100), i": changed(i, b, i[b] + 100),
    "m.at(b.col(0)).mulAssign(-1), m": changed(m, b[:, 0], -m[b[:, 0]]),
})

add("assignment through indices", {
    "m.at(picks.slice(':2')).assign(m.slice(':2')), m": changed(m, rows, m[:2]),
    "i.at(picks.slice(':2')).addAssign(1000), i": changed(i, rows, i[rows] + 1000),
    "v.at(picks).assign([10, 20, 30, 40]), v": changed(v, picks, [10, 20, 30, 40]),
    "v.at(picks).subAssign(1), v": changed(v, picks, v[picks] - 1),
    "v.at(lf.tensor(Int32Array.of(7, 1, -8, 2147483647)), { mode: 'drop' }).assign([10, 20, 30, 40]), v": changed(v, 1, 20),
    "v.at(lf.zeros([5000], { dtype: 'int32' })).assign(lf.arange(5000)), v": changed(v, 0, 4999),
})

for name in "sum prod min max argmin argmax any all".split():
    # Products of a few values stay exact, and `any` and `all` need some zeros.
    code, x = {"prod": ("t.mod(3).add(1)", t % 3 + 1), "any": ("t.gt(25)", t > 25), "all": ("t.mod(5)", t % 5)}.get(name, ("t", t))
    add("reductions", {
        f"{code}.{name}()": getattr(x, name)(),
        f"{code}.{name}(1)": getattr(x, name)(1),
        f"special.{name}(-1, {{ keepDims: true }})": getattr(np, name)(special, -1, keepdims=True),
    })
add("reductions", {
    "t.sum([2, 0])": t.sum((2, 0)),
    "t.max({ keepDims: true })": t.max(keepdims=True),
    "t.sum([])": t,
    "t.sum(2).max(0).sum()": t.sum(2).max(0).sum(),
    "m.T.slice('::-2').sum(0)": m.T[::-2].sum(0),
    "v.broadcastTo([3, 7]).sum(0)": v * 3,
    "i.prod(1)": i.prod(1),
    "i.mul(16777217).prod(1, { dtype: 'int32' })": (i * np.int32(16777217)).prod(1, dtype="int32"),
    "i.abs().add(1).neg().max(1)": (-(abs(i) + 1)).max(1),
    "u.sub(9).sum(1)": (u - np.uint32(9)).sum(1),
    "u.sub(9).sum(1, { dtype: 'uint32' })": (u - np.uint32(9)).sum(1, dtype="uint32"),
    "u.sub(9).max(1)": (u - np.uint32(9)).max(1),
    "u.sub(9).argmin(1)": (u - np.uint32(9)).argmin(1),
    "b.sum(1)": b.sum(1),
    "b.min(1)": b.min(1),
    "b.argmax(1)": b.argmax(1),
    "d.min(1)": d.min(1),
    "m.trace()": m.trace(),
    "m.norm({ ord: 1 })": np.linalg.norm(m, 1),
    "v.norm({ ord: Infinity })": np.linalg.norm(v, inf),
    "empty.prod(0)": empty.prod(0),
    "empty.all(0)": empty.all(0),
    "empty.max(1)": empty.max(1),
})

wide = m.astype("float64")
add("statistics", {
    code: np.asarray(answer).astype("float64" if code.startswith(("d", "i", "b", "lf.full")) else "float32") for code, answer in {
        "m.mean()": wide.mean(),
        "m.mean(1)": wide.mean(1),
        "i.mean(1)": i.mean(1),
        "b.mean(1)": b.mean(1),
        "lf.full([4], 2147483647, { dtype: 'int32' }).sub(picks.abs()).mean()": (2147483647.0 - abs(picks)).mean(),
        "empty.mean(0)": [nan] * 3,
        "m.variance(1)": wide.var(1),
        "m.std(1, { ddof: 1 })": wide.std(1, ddof=1),
        "m.variance()": wide.var(),
        "d.std(0)": d.std(0),
        "v.norm()": np.linalg.norm(v),
        "m.norm()": np.linalg.norm(wide),
        "m.norm(1)": np.linalg.norm(wide, axis=1),
        "v.norm({ ord: 3 })": np.linalg.norm(v.astype("float64"), 3),
        "m.mul(10).logSumExp(1)": scipy.special.logsumexp(wide * 10, 1),
        "special.logSumExp(1)": scipy.special.logsumexp(special.astype("float64"), 1),
        "m.softmax()": scipy.special.softmax(wide, 1),
        "d.softmax(0)": scipy.special.softmax(d, 0),
        "lf.tensor([0, -Infinity, 1]).softmax()": scipy.special.softmax([0, -inf, 1]),
        "m.mul(0.0625).logSoftmax(0)": scipy.special.log_softmax(wide / 16, 0),
    }.items()
}, exact=False)

add("generators", {
    "lf.zeros([2, 3])": np.zeros([2, 3], f32),
    "lf.ones([5], { dtype: 'uint32' })": np.ones(5, "uint32"),
    "lf.full([2, 2], -Infinity)": np.full([2, 2], -inf, f32),
    "lf.full([3], 16777217, { dtype: 'int32' })": np.full(3, 16777217, "int32"),
    "lf.eye(5)": np.eye(5, dtype=f32),
    "lf.arange(9)": np.arange(9),
    "lf.arange(16777215, 16777220)": np.arange(16777215, 16777220),
    "lf.arange(5, -6, -3)": np.arange(5, -6, -3),
    "lf.arange(3, 3)": np.arange(3, 3),
    "lf.arange(0, 2, 0.25)": np.arange(0, 2, 0.25, f32),
    "lf.linspace(-1, 1, 9)": np.linspace(-1, 1, 9, dtype=f32),
    "lf.linspace(0.1, 0.7, 7).slice('::6')": f32([0.1, 0.7]),
    "lf.linspace(3, 5, 1)": np.linspace(3, 5, 1, dtype=f32),
    "lf.diag(special.row(2))": np.diag(special[2]),
    "lf.oneHot(picks.abs(), 3)": np.eye(3, dtype=f32)[abs(picks)],
    "lf.fromFunction([3, 5], (row, column) => row.mul(10).sub(column))": np.fromfunction(lambda r, c: r * 10 - c, [3, 5], dtype="int32"),
})
add("generators", {"lf.linspace(0.1, 0.7, 7)": np.linspace(0.1, 0.7, 7, dtype=f32)}, exact=False)

add("products", {
    "m.matmul(m.T)": m @ m.T,
    "m.matmul(v.slice(':5'))": m @ v[:5],
    "v.slice(':3').matmul(m)": v[:3] @ m,
    "v.matmul(v)": v @ v,
    "t.matmul(square)": t @ square,
    "m.T.matmul(t)": m.T @ t,
    "t.matmul(t.transpose([0, 2, 1]))": t @ t.transpose(0, 2, 1),
    "t.expandDims(1).matmul(t.reshape([3, 4, 2]))": t[:, None] @ t.reshape(3, 4, 2),
    "t.matmul(square.row(1))": t @ square[1],
    "v.slice(':3').matmul(t)": v[:3] @ t,
    "m.T.matmul(m).matmul(v.slice(':5'))": m.T @ m @ v[:5],
    "m.matmul(m.T.flip(0)).trace()": (m @ m.T[::-1]).trace(),
    "m.matmul(m.T.flip(0)).diagonal()": (m @ m.T[::-1]).diagonal(),
    "i.mul(16777217).matmul(i.T)": (i * np.int32(16777217)) @ i.T,
    "u.matmul(u.T)": u @ u.T,
    "b.matmul(b.T)": b @ b.T,
    "i.matmul(m.T)": i.astype(f32) @ m.T,
    "special.matmul(square.sub(17))": special @ (square - 17),
    "empty.T.matmul(empty)": empty.T @ empty,
    "empty.matmul(m)": empty @ m,
    "v.dot(v.flip())": v.dot(v[::-1]),
    "m.dot(m.T)": m.dot(m.T),
    "v.outer(v.slice(':3'))": np.outer(v, v[:3]),
    "picks.outer(grid)": np.outer(picks, grid),
})
add("products", {"d.matmul(m.T)": d @ m.T}, exact=False)

write("arrays.json", {"inputs": {name: encode(array) for name, array in inputs.items()}, "topics": topics})
