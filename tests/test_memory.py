"""The memory limit, with fake control-group files."""

import pytest

from simstore import memory
from simstore.memory import resolve_memory_limit

CGROUP_FILES = {
    "version 2": {
        "self": "0::/a/b\n",
        "a/b/memory.max": "max\n",
        "a/memory.max": "500000000\n",
        "a/memory.stat": "anon 100000000\nfile 300000000\n",
    },
    "version 1": {
        "self": "5:cpu,cpuacct:/x\n4:memory:/docker/x\n",
        "memory/memory.limit_in_bytes": "500000000\n",
        "memory/memory.stat": "total_rss 100000000\n",
    },
}


@pytest.fixture
def cgroup_root(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_PROCESS_CGROUPS", tmp_path / "self")
    monkeypatch.setattr(memory, "_CGROUP_ROOT", tmp_path)
    return tmp_path


@pytest.mark.parametrize("version", CGROUP_FILES)
def test_container_limit_caps_the_default_and_the_option(cgroup_root, version):
    for name, content in CGROUP_FILES[version].items():
        (cgroup_root / name).parent.mkdir(parents=True, exist_ok=True)
        (cgroup_root / name).write_text(content)
    assert resolve_memory_limit(None) == 320_000_000
    assert resolve_memory_limit("8GB") == 400_000_000
    assert resolve_memory_limit("200MB") == 200_000_000


@pytest.mark.parametrize(
    ("size", "expected"), [("8GB", 8 * 10**9), ("8GiB", 8 * 2**30), ("1.5 k", 1500), ("7", 7)]
)
def test_sizes_use_decimal_or_binary_prefixes(cgroup_root, size, expected):
    assert resolve_memory_limit(size) == expected
