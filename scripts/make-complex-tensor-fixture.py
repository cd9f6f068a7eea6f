"""Writes calls with complex operands and NumPy's answers to test/conformance/fixtures/complex.json. Needs NumPy 2.3 and SciPy.

Everything is recorded in double precision, and the test narrows it. Positions are int32, which is what linfuse gives.
"""
import numpy as np
import scipy.linalg
import scipy.signal

from fixture_format import encode, write


def scrambled(shape, start):
    """Odd multiples of 1/64, which float32 holds. They are distinct, and none lies on a branch cut or at a step of `round`."""
    count = np.arange(start, start + np.prod(shape))
    return ((count**5 % 127 - 63) / 32 + 1 / 64).reshape(shape)


def scrambled_complex(shape, start):
    return scrambled(shape, start) + 1j * scrambled(shape, start + 29)


z, w, v, t = (scrambled_complex(shape, start) for shape, start in [([3, 4], 1), ([3, 4], 14), ([5], 40), ([2, 3, 4], 7)])
A = scrambled_complex([4, 4], 3) + 5 * np.eye(4)
x, R = scrambled([3, 4], 50), scrambled([4, 4], 9) + 5 * np.eye(4)
mask, at = x > 0, np.array([2, 0, 2], "int32")
inputs = {name: globals()[name] for name in "z w v t A x R mask at".split()}

topics = {}


def add(topic, cases, **notes):
    """`reads` marks a shape that depends on values."""
    for code, answer in cases.items():
        parts = [np.asarray(part) for part in (answer if isinstance(answer, (list, tuple)) else [answer])]
        parts = [encode(part.astype("int32") if part.dtype == "int64" else part) for part in parts]
        topics.setdefault(topic, []).append({"code": code, "answers": parts, **notes})


def assigned(target, index, value):
    target = target.copy()
    target[index] = value
    return target


def added(target, index, value):
    target = target.copy()
    np.add.at(target, index, value)
    return target


same_names = "abs angle conj sign square sqrt reciprocal exp exp2 expm1 log log2 log10 log1p round positive"
add("functions", {
    **{f"z.{name}()": getattr(np, name)(z) for name in f"{same_names} sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh".split()},
    "z.neg()": -z,
    "z.rsqrt()": 1 / np.sqrt(z),
    "[z.re, z.im, x.re, x.im]": [z.real, z.imag, x.real, x.imag],
    "lf.complex(x, x.row(0))": x + 1j * x[0],
    "[z.isNaN(), z.isFinite(), z.isInf(), z.not(), z.astype('bool')]": [np.isnan(z), np.isfinite(z), np.isinf(z), z == 0, z != 0],
})
add("operators", {
    **{f"{a}.{name}({b})": function(eval(a), eval(b))
       for name, function in dict(add=np.add, sub=np.subtract, mul=np.multiply, div=np.divide, pow=np.power).items()
       for a, b in ["zw", "zx", "xz"]},
    "z.pow(7)": z**7,
    "z.pow(-3)": z**-3,
    "z.pow(0.5)": z**0.5,
    "lf.pow(2, z)": 2**z,
    "x.mul({ re: 0.5, im: -2 })": x * (0.5 - 2j),
    "[z.minimum(w), z.maximum(w)]": [np.minimum(z, w), np.maximum(z, w)],
    "[z.eq(z.row(0)), z.ne(w), z.lt(w), z.le(z.conj()), z.gt(x), z.ge(w)]": [z == z[0], z != w, z < w, z <= z.conj(), z > x, z >= w],
    "[z.and(mask), z.xor(mask)]": [np.logical_and(z, mask), np.logical_xor(z, mask)],
    "lf.where(mask, z, x)": np.where(mask, z, x),
    "lf.where(z, x, 0)": np.where(z, x, 0),
    "z.clamp(-1, w)": np.clip(z, -1, w),
    "z.mad(w, x)": z * w + x,
    "z.lerp(w, x)": z + (w - z) * x,
    "[z.isClose(w, { atol: 2 }), z.allClose(z), z.arrayEqual(z.conj())]": [np.isclose(z, w, atol=2), True, False],
    "lf.math`exp(${z}) / (${x} + ${w}^2) - abs(${w})`": np.exp(z) / (x + w**2) - abs(w),
    "lf.formula('sin(a) * b').derivative('a')({ a: z, b: w })": np.cos(z) * w,
    "lf.formula('conj(a * b) + im(a * b) + complex(c, re(a)^2)').derivative('a')({ a: z, b: w, c: x })": w.conj() + w.imag + 2j * z.real,
    "lf.formula('a / (b + a)^3').derivative('b')({ a: z, b: w })": -3 * z / (w + z) ** 4,
})
add("reductions and scans", {
    "[z.sum(), t.sum([0, 2]), z.mean(0)]": [z.sum(), t.sum((0, 2)), z.mean(0)],
    "z.prod(1)": z.prod(1),
    "[z.variance(1), z.std()]": [z.var(1), z.std()],
    "[z.max(0), z.min(), z.argmax(1), z.argmin()]": [z.max(0), z.min(), z.argmax(1), z.argmin()],
    "[z.any(), z.mul(mask).all(0), z.mul(mask).countNonzero().astype('int32')]": [z.any(), (z * mask).all(0), np.count_nonzero(z * mask)],
    "[z.norm(), z.norm(1, { ord: 1 }), v.norm({ ord: Infinity }), v.norm({ ord: 3 })]":
        [np.linalg.norm(z), np.linalg.norm(z, 1, 1), np.linalg.norm(v, np.inf), np.linalg.norm(v, 3)],
    "[lf.linalg.norm(A), lf.linalg.norm(A, { ord: 1 }), lf.linalg.matrixNorm(t, { ord: Infinity }), lf.linalg.vectorNorm(t, 0)]":
        [np.linalg.norm(A), np.linalg.norm(A, 1), np.linalg.matrix_norm(t, ord=np.inf), np.linalg.vector_norm(t, axis=0)],
    "z.logSumExp(1)": np.log(np.exp(z).sum(1)),
    "at.bincount({ length: 3, weights: z.col(0) })": added(np.zeros(3, complex), at, z[:, 0]),
    "z.cumsum(1)": z.cumsum(1),
    "z.cumprod(0)": z.cumprod(0),
    "z.average(1, { weights: x.abs() })": np.average(z, 1, abs(x)),
    "[z.diff(), z.gradient({ axis: 0 }), z.trapezoid()]": [np.diff(z), np.gradient(z, axis=0), np.trapezoid(z)],
    "[z.cov(), z.corrcoef()]": [np.cov(z), np.corrcoef(z)],
    "[A.trace(), z.trace(1)]": [A.trace(), z.trace(1)],
})
add("order", {
    "[z.sort(), z.argsort(0)]": [np.sort(z), np.argsort(z, 0)],
    "v.sort({ descending: true })": np.sort(v)[::-1],
    "v.topK(2).values": np.sort(v)[:-3:-1],
    "[v.median(), z.median(1)]": [np.median(v), np.median(z, 1)],
    "v.sort().searchSorted(z)": np.searchsorted(np.sort(v), z),
    "z.isIn(z.col(1))": np.isin(z, z[:, 1]),
})
add("order", {
    "Object.values(z.take(at).uniqueCounts())": np.unique_counts(z[at]),
    "z.mul(mask).nonzero()": np.nonzero(z * mask),
    "z.index(mask)": z[mask],
    "z.compress(mask.col(0), 0)": z.compress(mask[:, 0], 0),
}, reads=True)
add("views and updates", {
    "[z.T, t.mT, z.slice('::-1, 1::2'), t.reshape([4, 6]).row(1)]": [z.T, t.mT, z[::-1, 1::2], t.reshape(4, 6)[1]],
    "[t.flip(1).roll(2, 2), t.moveAxis(0, -1).flatten()]": [np.roll(np.flip(t, 1), 2, 2), np.moveaxis(t, 0, -1).ravel()],
    "lf.concat([z, x, w], 1)": np.concat([z, x, w], 1),
    "[lf.stack([x, z], -1), lf.vstack([z, A]), lf.columnStack([v, v.re])]": [np.stack([x, z], -1), np.vstack([z, A]), np.column_stack([v, v.real])],
    "[z.tile([2, 1]), v.repeat(2), v.broadcastTo([2, 5])]": [np.tile(z, [2, 1]), v.repeat(2), np.broadcast_to(v, [2, 5])],
    "z.pad(1, { value: { re: 1, im: 2 } })": np.pad(z, 1, constant_values=1 + 2j),
    "[v.pad(2), v.pad(2, { mode: 'reflect' })]": [np.pad(v, 2), np.pad(v, 2, "reflect")],
    "[z.tril(), z.triu(1), z.diagonal(), lf.diag(v)]": [np.tril(z), np.triu(z, 1), z.diagonal(), np.diag(v)],
    "[z.take(at, 1), z.takeAlongAxis(at.expandDims(1), 1), z.index(at, at)]": [z.take(at, 1), np.take_along_axis(z, at[:, None], 1), z[at, at]],
    "v.dynamicSlice(at.max(), 2)": v[2:4],
    "z.clone().at('1:, ::2').assign(w.slice(':2, :2'))": assigned(z, np.s_[1:, ::2], w[:2, :2]),
    "z.clone().at(mask).assign({ re: 0, im: 1 })": assigned(z, mask, 1j),
    "z.clone().at(0).mulAssign(x.row(1))": assigned(z, 0, z[0] * x[1]),
    "z.scatterAdd(at, w)": added(z, at, w),
    "[lf.zerosLike(z), lf.onesLike(z), lf.fullLike(z, { re: 2, im: 3 })]": [np.zeros_like(z), np.ones_like(z), np.full_like(z, 2 + 3j)],
    "lf.tensor([[v.sum(), 1], [{ re: 0, im: 1 }, x.sum()]])": np.array([[v.sum(), 1], [1j, x.sum()]]),
    "lf.eye(2, { dtype: z.dtype })": np.eye(2, dtype=complex),
    "lf.linspace({ re: 0, im: 1 }, 2, 5, { dtype: z.dtype })": np.linspace(1j, 2, 5),
    "lf.meshgrid(v, v.conj())": np.meshgrid(v, v.conj()),
})
add("products", {
    "[z.matmul(A), A.matmul(A)]": [z @ A, A @ A],
    "[x.matmul(A), z.matmul(R)]": [x @ A, z @ R],
    "[A.matmul(z.row(0)), t.matmul(w.T)]": [A @ z[0], t @ w.T],
    "[v.dot(v), z.vecdot(w), v.outer(z.row(0))]": [v.dot(v), np.vecdot(z, w), np.outer(v, z[0])],
    "[z.kron(v), t.tensordot(z)]": [np.kron(z, v), np.tensordot(t, z)],
    "z.T.cross(w.T)": np.cross(z.T, w.T),
    "lf.einsum('ij,kj,ik->k', z, A, x)": np.einsum("ij,kj,ik->k", z, A, x),
    "v.convolve(z.row(0))": np.convolve(v, z[0]),
    "v.convolve(x.row(0), { method: 'fft' })": np.convolve(v, x[0]),
    "A.convolve(z, { method: 'fft', mode: 'same' })": scipy.signal.convolve(A, z, "same"),
    "x.row(0).interp([-1, 0, 2], z.col(0))": np.interp(x[0], [-1, 0, 2], z[:, 0]),
    "lf.linalg.toeplitz(R.row(0)).matmul(A)": scipy.linalg.toeplitz(R[0]) @ A,
    "lf.linalg.circulant(A.row(0)).matmul(A)": scipy.linalg.circulant(A[0]) @ A,
    "lf.linalg.toeplitz(A.row(0)).matmul(R)": scipy.linalg.toeplitz(A[0]) @ R,
    "lf.linalg.hankel(x.row(0), A.row(0)).matmul(A)": scipy.linalg.hankel(x[0], A[0]) @ A,
    "[lf.linalg.vandermonde(v).toDense(), lf.linalg.vandermonde(v).matmul(v)]": [np.vander(v), np.vander(v) @ v],
    "lf.conv2d(A.reshape([1, 1, 4, 4]), t.reshape([2, 1, 3, 4])).flatten()": np.ravel([scipy.signal.correlate(A, f.conj(), "valid") for f in t]),
    "lf.sparse.diags([1, -2], [0, 1], { shape: [4, 4], dtype: x.dtype }).matmul(A)": (np.eye(4) - 2 * np.eye(4, k=1)) @ A,
})
add("linear algebra and transforms", {
    "lf.linalg.inv(A)": np.linalg.inv(A),
    "lf.linalg.solve(A, z.T)": np.linalg.solve(A, z.T),
    "[lf.linalg.solve(R, z.row(0)), lf.linalg.solve(A, x.row(0))]": [np.linalg.solve(R, z[0]), np.linalg.solve(A, x[0])],
    "[lf.linalg.matrixPower(A, 3), lf.linalg.matrixPower(A, -1), lf.linalg.matrixPower(A, 0)]": [np.linalg.matrix_power(A, n) for n in [3, -1, 0]],
    "(({ values, vectors }) => vectors.mul(values).matmul(lf.linalg.inv(vectors)))(lf.linalg.eig(R))": R + 0j,
    "[lf.fft.fft(z), lf.fft.ifft(v), lf.fft.fftn(t)]": [np.fft.fft(z), np.fft.ifft(v), np.fft.fftn(t)],
    "[lf.fft.irfft(v, { n: 9 }), lf.fft.hfft(v, { n: 8 }), lf.fft.fftshift(z)]": [np.fft.irfft(v, 9), np.fft.hfft(v, 8), np.fft.fftshift(z)],
})

write("complex.json", {"inputs": {name: encode(array) for name, array in inputs.items()}, "topics": topics})
