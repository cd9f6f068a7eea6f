"""The workloads of perf/workloads/fourier.js, from NumPy or PyTorch. Pairs along a last axis are viewed as complex, with no copy."""


def transforms(library):
    if hasattr(library, "view_as_complex"):
        as_complex, as_pairs = library.view_as_complex, library.view_as_real
    else:

        def as_complex(pairs):
            return pairs.view(library.result_type(pairs, library.complex64))[..., 0]

        def as_pairs(z):
            return z[..., None].view(z.real.dtype)

    return {
        "fft": lambda pairs: as_pairs(library.fft.fft(as_complex(pairs))),
        "fft2": lambda pairs: as_pairs(library.fft.fft2(as_complex(pairs))),
        "rfft": lambda x: as_pairs(library.fft.rfft(x)),
    }
