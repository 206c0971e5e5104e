"""Choosing the device, precision and matrix kernels for in-process models."""

import ctypes
import platform
from contextlib import suppress

import torch

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def best_precision() -> str:
    """bfloat16 only where the hardware has it: emulated, it is slower than float32."""
    if best_device() == "cuda":
        return "bfloat16" if torch.cuda.is_bf16_supported(False) else "float32"
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return "bfloat16" if native and best_device() == "cpu" else "float32"


def keep_freed_memory() -> None:
    """Stops glibc from handing each freed tensor back to the system, only to fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 512 * 2**20)
        mallopt(_M_TOP_PAD, 64 * 2**20)


class _PackedLinear(torch.nn.Module):
    """A linear layer whose weights are laid out for oneDNN once, not at every call."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 64)
        self.bias = layer.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")


class _HalfLinear(torch.nn.Module):
    """Keeps 16-bit weights and computes in 32, which halves the memory that each step reads."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.quantized.linear_prepack_fp16(layer.weight.detach(), layer.bias)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.quantized.linear_dynamic_fp16(inputs, self.packed)


def _packed(layer: torch.nn.Linear) -> torch.nn.Module:
    weight = layer.weight.detach()
    # Weights that were published in 16 bits lose nothing by going back to them.
    if weight.dtype == torch.float32 and (weight.half().float() - weight).abs().max() < 1e-7:
        with suppress(AttributeError, RuntimeError):  # this build lacks the kernel
            return _HalfLinear(layer)
    return _PackedLinear(layer)


def pack_linear_layers(model: torch.nn.Module) -> None:
    """Speeds up inference on x86 CPUs. Elsewhere, the model is left as it is."""
    on_cpu = next(model.parameters()).device.type == "cpu"
    if not (on_cpu and torch.backends.cpu.get_cpu_capability().startswith("AVX")):
        return
    for parent in list(model.modules()):
        for name, layer in list(parent.named_children()):
            if type(layer) is torch.nn.Linear:
                try:
                    setattr(parent, name, _packed(layer))
                except (AttributeError, RuntimeError):  # this build or precision lacks the kernel
                    return
    # While any weight points into the mapped file, the file stays in memory beside its packed copy.
    for weight in model.parameters():
        weight.data = weight.data.clone()
