"""The writer of labelled matrices in the Matrix Market format."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, BinaryIO

from simstore.types import FloatArray

if TYPE_CHECKING:
    from scipy.sparse import coo_array


def write_matrix_market(
    row_words: Sequence[str], column_words: Sequence[str], matrix: FloatArray | coo_array, stream: BinaryIO
) -> None:
    """Write `matrix`. The format has no labels, so each is a comment with a JSON string: `%row 1 "猫"`."""
    from scipy.io import mmwrite

    comments = (
        f"{axis} {number} {json.dumps(word, ensure_ascii=False)}"
        for axis, words in (("row", row_words), ("column", column_words))
        for number, word in enumerate(words, 1)
    )
    mmwrite(stream, matrix, comment="\n".join(comments), field="real", symmetry="general")
