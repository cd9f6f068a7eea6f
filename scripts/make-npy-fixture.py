"""Writes .npy files of each real type and of records, as NumPy saves them, to test/conformance/fixtures/npy-files.json."""
import base64
import io

import numpy as np

from fixture_format import write


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return base64.b64encode(file.getvalue()).decode()


def extremes(name):
    if name == "bool":
        return np.array([[False, True], [True, True]])
    info = np.finfo(name) if name.startswith("float") else np.iinfo(name)
    return np.array([[info.min, info.max], [0, 1]], dtype=name)


def forms(array):
    turned = np.asfortranarray(array.astype(array.dtype.newbyteorder(">")))
    return {"plain": saved(array), "turned": saved(turned), "values": [str(value) for value in (array + 0).ravel().tolist()]}


names = ["bool", *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)), "float16", "float32", "float64"]
rows = [
    (1234567890123456789, 1.5, 200, True, "2024-02-29", "1969-12-31T23:59:59.999750", "Zürich"),
    (1234567890123456790, np.nan, 7, False, "NaT", "2024-01-01T12:00:00.123456", "Bern"),
]
fields = [("id", "i8"), ("größe", "f4"), ("n", "u1"), ("ok", "?"), ("day", "M8[D]"), ("at", "M8[us]"), ("city", "U6")]
inner = np.dtype([("x", ">i2"), ("y", ">f8")], align=True)
nested = [(("A title", "it's"), "i1"), ("位置", "f2", (2,)), ("point", inner), ("code", "S3"), ("month", ">M8[M]"), ("t", "M8[ns]")]
fixture = {
    "types": {name: forms(extremes(name)) for name in names},
    "records": saved(np.array(rows, dtype=fields)),
    "nested": saved(np.array([(-1, (0.5, 2), (3, 4.25), b"ab", "2024-03", 1_500_000)], dtype=np.dtype(nested, align=True))),
    "objects": saved(np.array([(1, None)], dtype=[("a", "i4"), ("b", "O")])),
}
write("npy-files.json", fixture)
