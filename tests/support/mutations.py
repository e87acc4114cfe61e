"""Hypothesis strategies that corrupt a file's bytes, for testing readers."""

from typing import NamedTuple

from hypothesis import settings
from hypothesis import strategies as st

# Byte strings that are significant in at least one format.
_SPECIAL_BYTES = [
    *(b"", b"\0", b"\xff", b"\\ud800", b"-1", b"9" * 5000),
    *(bytes([byte]) for byte in b'\n\r\t ,;"[]{}<>&|'),
]


class Mutation(NamedTuple):
    offset_seed: int  # Hashed to a byte offset, so that small values do not all hit the start of the file.
    deleted_count: int
    inserted: bytes


fuzz_settings = settings(max_examples=50, derandomize=True, deadline=None, database=None)
mutation_lists = st.lists(
    st.builds(
        Mutation,
        st.integers(0, 9999),
        st.sampled_from([0, 1, 1, 5, 9999]),
        st.sampled_from(_SPECIAL_BYTES) | st.binary(),
    ),
    min_size=1,
    max_size=3,
)


def apply_mutations(content, mutations):
    """Apply `mutations` in order to `content`, a `str` or `bytes`, and return bytes."""
    content = content.encode() if isinstance(content, str) else content
    for offset_seed, deleted_count, inserted in mutations:
        offset = offset_seed * 7919 % (len(content) + 1)
        content = content[:offset] + inserted + content[offset + deleted_count :]
    return content
