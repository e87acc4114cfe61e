"""The memory limit of a job: the user's setting, the machine's free memory and a container's limit."""

import re
from pathlib import Path

from simstore.errors import SimstoreError, format_option

_UNIT_PREFIXES = " KMGT"
_DEFAULT_SHARE = 0.8  # Of the available memory.
_PROCESS_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")
# By cgroup controller ("" is version 2): the file of the limit, and the key of unreclaimable memory.
_CGROUP_FIELDS = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def resolve_memory_limit(memory: str | None) -> int:
    """Return the limit in bytes: `memory`, or 80% of the available memory. A container's limit caps both."""
    container_bytes = _list_container_headroom()
    if memory is not None:
        return min([_parse_size(memory), *container_bytes])
    import psutil

    return int(_DEFAULT_SHARE * min([psutil.virtual_memory().available, *container_bytes]))


def _parse_size(memory: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)(I?)B?", memory.strip().upper())
    if not match:
        raise SimstoreError(
            f"Invalid {format_option('memory')} {memory!r}: expected a size such as 8GB or 500MB."
        )
    base = 1024 if match[3] else 1000
    return int(float(match[1]) * base ** _UNIT_PREFIXES.index(match[2] or " "))


def _list_container_headroom() -> list[int]:
    """Return the unused bytes under the limit of each control group that contains this process (Linux)."""
    headroom = []
    for line in _PROCESS_CGROUPS.read_text().splitlines() if _PROCESS_CGROUPS.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller not in _CGROUP_FIELDS:
            continue
        limit_name, usage_key = _CGROUP_FIELDS[controller]
        group_path = Path(group.lstrip("/"))
        # A container often sees its own group as the root, so ancestors are checked as well.
        for directory in (_CGROUP_ROOT / controller / path for path in (group_path, *group_path.parents)):
            limit_file = directory / limit_name
            if limit_file.exists() and (limit := limit_file.read_text().strip()).isdecimal():
                statistics = dict(map(str.split, (directory / "memory.stat").read_text().splitlines()))
                headroom.append(max(0, int(limit) - int(statistics.get(usage_key, 0))))
    return headroom
