"""The names that let one source run on NumPy, CuPy, PyTorch and JAX. Loops and updates are spelled as in JAX."""

from libraries import Jax, Torch


class InPlace:
    """`at(x)[index].set(value)` writes into x, and gives it back."""

    __slots__ = ("x", "index")

    def __init__(self, x):
        self.x = x

    def __getitem__(self, index):
        self.index = index
        return self

    def set(self, value):
        self.x[self.index] = value
        return self.x

    def add(self, value):
        self.x[self.index] += value
        return self.x

    def subtract(self, value):
        self.x[self.index] -= value
        return self.x


class Functional(InPlace):
    """Everything goes through `set`, since JAX's own `add` compiles to a scatter."""

    def set(self, value):
        return self.x.at[self.index].set(value)

    def add(self, value):
        return self.set(self.x[self.index] + value)

    def subtract(self, value):
        return self.set(self.x[self.index] - value)


def fori_loop(start, stop, body, state):
    for i in range(start, stop):
        state = body(i, state)
    return state


def eager_names(library):
    xp = library.xp

    def scan(body, state, rows):
        outputs = []
        for row in zip(*rows) if isinstance(rows, tuple) else rows:
            state, output = body(state, row)
            outputs.append(output)
        return state, xp.stack(outputs)

    def softmax(x, axis):
        weights = xp.exp(x - x.max(axis, keepdims=True))
        weights /= weights.sum(axis, keepdims=True)
        return weights

    return {
        "xp": xp,
        "traced": False,
        "at": InPlace,
        "fori_loop": fori_loop,
        "scan": scan,
        "cast": library.cast,
        "copy": lambda x: x.copy(),
        "array": lambda values: xp.asarray(values, dtype="float64"),
        "vector": xp.asarray if xp.__name__ == "numpy" else xp.stack,
        "zeros": xp.zeros,
        "eye": xp.eye,
        "arange": lambda count: library.cast(library.positions(count), "float64"),
        "softmax": softmax,
        "bincount": lambda bins, length, weights=None: xp.bincount(bins, weights, length),
    }


def torch_names(library):
    torch, placed = library.xp, {"dtype": library.xp.float64, "device": library.device}
    return {
        "copy": torch.clone,
        "array": lambda values: torch.tensor(values, **placed),
        "zeros": lambda shape: torch.zeros(shape, **placed),
        "eye": lambda side: torch.eye(side, **placed),
        "softmax": torch.softmax,
    }


def jax_names(library):
    jax = library.jax
    return {
        "jax": jax,
        "traced": True,
        "at": Functional,
        "fori_loop": jax.lax.fori_loop,
        "scan": jax.lax.scan,
        "copy": lambda x: x,
        "softmax": jax.nn.softmax,
        "bincount": lambda bins, length, weights=None: jax.numpy.bincount(bins, weights, length=length),
    }


def names_for(library):
    own = jax_names if isinstance(library, Jax) else torch_names if isinstance(library, Torch) else lambda _: {}
    return eager_names(library) | own(library)
