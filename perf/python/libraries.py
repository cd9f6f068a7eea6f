"""NumPy, PyTorch and CuPy behind one face. Each is imported late, since any may be missing."""

import ctypes
import functools
import os
import re
import sys

# Each workload is a kernel or two, and a pool of compilers would still be starting while others are timed.
os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")


def resident(field):
    with open("/proc/self/status") as status:
        return 1024 * int(re.search(rf"{field}:\s*(\d+)", status.read())[1])


class NumPy:
    """Memory is the process's, where Linux can tell its peak."""

    scipy = "scipy"

    def __init__(self):
        import numpy

        self.xp = numpy

    def positions(self, count):
        return self.xp.arange(count, dtype=self.xp.int64)

    def cast(self, x, dtype):
        return x.astype(dtype)

    def dense(self, x):
        return x.copy(order="C")

    def read(self, x):
        return x

    def wait(self):
        pass

    def release(self):
        """Gives back what is free, which would hide what the next call takes."""
        if sys.platform == "linux":
            getattr(ctypes.CDLL(None), "malloc_trim", lambda _: None)(0)

    def forget_peak(self):
        """Gives the bytes that are held now, or None where they cannot be watched."""
        try:
            with open("/proc/self/clear_refs", "w") as control:
                control.write("5")
            return resident("VmRSS")
        except OSError:
            return None

    def peak(self):
        return resident("VmHWM")


class CuPy(NumPy):
    """Its pool keeps what it has taken, so the pool's size is the peak."""

    scipy = "cupyx.scipy"

    def __init__(self):
        import cupy

        self.xp = cupy

    def read(self, x):
        return x.get()

    def wait(self):
        self.xp.cuda.Device().synchronize()

    def release(self):
        self.xp.get_default_memory_pool().free_all_blocks()

    def forget_peak(self):
        return self.xp.get_default_memory_pool().used_bytes()

    def peak(self):
        return self.xp.get_default_memory_pool().total_bytes()


class Torch(NumPy):
    """Without TF32."""

    device = "cpu"

    def __init__(self):
        import torch

        torch.set_float32_matmul_precision("highest")
        torch.set_grad_enabled(False)
        self.xp = torch

    def positions(self, count):
        return self.xp.arange(count, device=self.device)

    def cast(self, x, dtype):
        return x.to(getattr(self.xp, dtype))

    def dense(self, x):
        return x.contiguous()

    def read(self, x):
        return x.cpu()

    def compile(self, function):
        return self.xp.compile(function, dynamic=False, fullgraph=True)


class TorchOnGpu(Torch):
    device = "cuda"

    def __init__(self):
        super().__init__()
        if not self.xp.cuda.is_available():
            raise ModuleNotFoundError("PyTorch has no CUDA")

    def wait(self):
        self.xp.cuda.synchronize()

    def release(self):
        self.xp.cuda.empty_cache()

    def forget_peak(self):
        self.xp.cuda.reset_peak_memory_stats()
        return self.xp.cuda.memory_allocated()

    def peak(self):
        return self.xp.cuda.max_memory_allocated()


@functools.cache
def open_library(on_gpu):
    """The one that the command line names."""
    return {"numpy": NumPy, "cupy": CuPy, "torch": TorchOnGpu if on_gpu else Torch}[sys.argv[1]]()
