"""How much memory this process may use."""

from contextlib import suppress
from pathlib import Path

import psutil

# `distributed` reads a container's limit too, but takes half a second to import.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> int:
    """The least of the machine's memory, a container's limit, `ulimit -v` and `ulimit -d`, in bytes."""
    limits = [psutil.virtual_memory().total]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text()))
    if psutil.LINUX:
        process = psutil.Process()
        used = process.memory_info()
        for kind, mapped in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                # These limits also count the addresses that libraries and threads reserve and never fill.
                limits.append(limit - max(0, mapped - used.rss))
    return max(0, min(limits))
