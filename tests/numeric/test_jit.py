import numba
import pytest
from numba.core import caching

from simstore.numeric.jit import njit


def add_one(value):
    return value + 1


def test_kernels_compile_without_a_writable_cache_directory(monkeypatch):
    def deny_write(locator):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", deny_write)
    with pytest.raises(RuntimeError, match="no locator available"):
        numba.njit(cache=True)(add_one)
    assert njit(cache=True)(add_one)(1) == 2
