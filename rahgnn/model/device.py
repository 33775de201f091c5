"""Where the model runs, and in what precision: both chosen by what the machine can do."""

from typing import Any

import torch

from rahgnn.model.int8 import quantise
from rahgnn.presets import Architecture


def fastest_dtype(device: torch.device, architecture: Architecture) -> torch.dtype:
    if device.type == "cuda":
        older = torch.float32 if architecture.pretrained else torch.float16  # T5's states overflow float16
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else older
    able = torch.cpu.get_capabilities()
    return torch.bfloat16 if able.get("avx512_bf16") or able.get("amx_bf16") else torch.float32


def for_inference(system: Any) -> torch.dtype:
    """Gives a `System` the quickest form that its device has, and returns the precision to run that in."""
    dtype = fastest_dtype(system.device, system.architecture)
    if dtype == torch.float32 and system.device.type == "cpu" and torch.cpu.get_capabilities().get("avx2"):
        quantise(system)
    return dtype


def autocast(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    mixed = dtype != torch.float32
    return torch.autocast(device.type, dtype if mixed else None, enabled=mixed)


def take_device(threads: int | None = None) -> torch.device:
    """The GPU that this process can see, or else the CPU: with that many threads, or as many as it has now."""
    if threads:
        torch.set_num_threads(threads)
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
