"""What the figures were measured on."""

import platform
import re
from pathlib import Path

import torch


def describe(device: str = "cpu", cores: int | None = None) -> str:
    if device != "cpu":
        return f"{torch.cuda.get_device_name(device)}, torch {torch.__version__}"
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    cpu = name[1] if name else platform.processor()
    return f"{cpu}, {cores or torch.get_num_threads()} core(s), torch {torch.__version__}"
