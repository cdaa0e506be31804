"""What a running process has used, as Linux counts it."""

import re
import time
from pathlib import Path


def cpu_s(pid: int) -> float:
    """Of all threads, to the nanosecond; /proc counts only in ticks."""
    return time.clock_gettime(~pid << 3 | 2)  # what clock_getcpuclockid(3) computes


def _status_mb(pid: int, name: str) -> float:
    (kilobytes,) = re.findall(rf"{name}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes) * 1024 / 1e6


def resident_mb(pid: int) -> float:
    return _status_mb(pid, "VmRSS")


def peak_resident_mb(pid: int) -> float:
    return _status_mb(pid, "VmHWM")
