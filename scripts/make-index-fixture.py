"""Writes test/conformance/fixtures/index.json: random indices of every kind, and what NumPy's brackets read with them."""
import json

import numpy as np

from fixture_format import encode, write

random = np.random.default_rng(0)
SHAPES = [(5,), (3, 4), (2, 3, 4), (3, 1, 2, 3), (2, 0, 3)]


def held(array):
    """An array as linfuse gets it: nested lists, or a tensor. Lists lose the shape and type of an empty or 0-d array."""
    if array.size > 0 and array.ndim > 0 and random.random() < 0.5:
        return json.dumps(array.tolist())
    return f"lf.tensor({json.dumps(array.ravel().tolist())}, {{ shape: {list(array.shape)}, dtype: '{array.dtype.name}' }})"


def entry(lengths):
    """One entry for the axes that are left: its value in Python, its code, and how many axes it takes."""
    kind = random.choice(["number", "span", "new", "indices", "mask"], p=[0.15, 0.2, 0.05, 0.4, 0.2])
    length = lengths[0]
    if kind == "new":
        return None, "null", 0
    if kind == "mask":
        rank = random.integers(0 if random.random() < 0.2 else 1, min(len(lengths), 2) + 1)
        mask = np.asarray(random.random(lengths[:rank]) < 0.6)
        return mask, held(mask), rank
    if kind == "span" or length == 0:
        text = random.choice([":", "1:", ":-1", "::2", "::-1"])
        return eval(f"np.s_[{text}]"), f"'{text}'", 1
    if kind == "number":
        number = int(random.integers(-length, length))
        return number, str(number), 1
    shape = [(), (1,), (2,), (2,), (2, 1), (3, 2), (0,)][random.integers(7)]
    indices = np.asarray(random.integers(-length, length, shape), "int32")
    return indices, held(indices), 1


def case(shape):
    index, codes, axis = [], [], 0
    while axis < len(shape) and (not index or random.random() < 0.85):
        if not any(part is ... for part in index) and random.random() < 0.12:
            index.append(...)
            codes.append("'...'")
            axis += random.integers(0, len(shape) - axis)
        value, code, taken = entry(shape[axis:])
        index.append(value)
        codes.append(code)
        axis += taken
    answer = np.arange(np.prod(shape), dtype="int32").reshape(shape)[tuple(index)]
    return f"{list(shape)} | {', '.join(codes)} | {encode(answer)}"


cases = set()
while len(cases) < 300:
    try:
        cases.add(case(SHAPES[random.choice(len(SHAPES), p=[0.05, 0.2, 0.35, 0.35, 0.05])]))
    except IndexError:
        pass  # The entries do not broadcast together.

write("index.json", {"cases": sorted(cases)})
