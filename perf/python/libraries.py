"""NumPy, PyTorch, CuPy and JAX behind one face. Each is imported late, since any may be missing."""

import ctypes
import functools
import os
import re
import sys

# Each workload is a kernel or two, and a pool of compilers would still be starting while others are timed.
os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
# JAX would take three quarters of the GPU's memory from the other contestants.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def resident(field):
    with open("/proc/self/status") as status:
        return 1024 * int(re.search(rf"{field}:\s*(\d+)", status.read())[1])


class NumPy:
    """Memory is the process's, where Linux can tell its peak."""

    scipy = "scipy"

    def __init__(self):
        import numpy

        self.xp = numpy

    def make_current(self):
        """One process serves the CPU and the GPU. New arrays now go to this one's device."""

    def positions(self, count):
        return self.xp.arange(count, dtype=self.xp.int64)

    def cast(self, x, dtype):
        return x.astype(dtype)

    def dense(self, x):
        return x.copy(order="C")

    def read(self, x):
        return x

    def ready(self, arrays):
        """For a library whose `wait` covers only compiled calls."""
        return arrays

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


class Jax(NumPy):
    """With float64, and without TF32."""

    scipy = "jax.scipy"
    platform = "cpu"

    def __init__(self):
        import jax

        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")
        self.jax, self.xp = jax, jax.numpy
        try:
            self.device = jax.devices(self.platform)[0]
        except RuntimeError as error:
            raise ModuleNotFoundError(f"JAX has no {self.platform} device") from error

    def make_current(self):
        self.jax.config.update("jax_default_device", self.device)

    def read(self, x):
        return self.jax.device_get(x)

    def ready(self, arrays):
        return self.jax.block_until_ready(arrays)

    def compile(self, function):
        """On the CPU, calls that nothing waits for could run side by side."""
        compiled = self.jax.jit(function)
        return lambda *inputs: self.jax.block_until_ready(compiled(*inputs))


class JaxOnGpu(Jax):
    """Its allocator cannot forget a peak, so memory is not watched."""

    platform = "gpu"
    last = None

    def wait(self):
        self.jax.block_until_ready(self.last)
        self.last = None

    def forget_peak(self):
        return None

    def compile(self, function):
        compiled = self.jax.jit(function)

        def call(*inputs):
            self.last = compiled(*inputs)
            return self.last

        return call


@functools.cache
def library_for(on_gpu):
    classes = {"numpy": (NumPy, NumPy), "cupy": (CuPy, CuPy), "torch": (Torch, TorchOnGpu), "jax": (Jax, JaxOnGpu)}
    return classes[sys.argv[1]][on_gpu]()


def open_library(on_gpu):
    """The one that the command line names."""
    library = library_for(on_gpu)
    library.make_current()
    return library
