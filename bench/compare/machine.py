"""What Linux tells about the processor."""

import os
import platform
from pathlib import Path


def processor_name() -> str:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    fields = {key.strip(): value.strip() for key, _, value in lines}
    name = fields.get("model name", platform.machine())
    # A virtual machine often gives only the brand as its name.
    if "cpu family" in fields:
        name += f" (family {fields['cpu family']}, model {fields['model']})"
    return name


def physical_cores() -> list[int]:
    """One hardware thread of each core that this process may use."""
    cores: dict[str, int] = {}
    for thread in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{thread}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(thread), thread)
    return list(cores.values())
