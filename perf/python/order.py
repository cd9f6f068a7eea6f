"""The workloads of perf/workloads/order.js. Each library uses its quickest sort, which need not be stable."""

BINS = 1024


def numpy_orders(np):
    def scatter_add(values, places):
        sums = np.zeros(BINS, values.dtype)
        np.add.at(sums, places.astype(np.intp), values)
        return sums

    return {
        "cumsum": np.cumsum,
        "sort": np.sort,
        "sort-rows": np.sort,
        "top-k": lambda x: np.sort(np.partition(x, -16)[-16:])[::-1],
        "scatter-add": scatter_add,
    }


TORCH_ORDERS = {
    "cumsum": lambda x: x.cumsum(0),
    "sort": lambda x: x.sort().values,
    "sort-rows": lambda x: x.sort().values,
    "top-k": lambda x: x.topk(16).values,
    "scatter-add": lambda values, places: values.new_zeros(BINS).index_add_(0, places.int(), values),
}
