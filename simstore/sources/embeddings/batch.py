"""The output of the text and binary vector parsers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simstore.errors import InputError
from simstore.io.files import InputFile
from simstore.types import Float32Array


class VectorBatch(NamedTuple):
    words: list[str]  # As written in the file: not stripped or normalised.
    vectors: Float32Array  # Shape (len(words), dimension_count).

    def check_finite(self, file: InputFile, line_numbers: Sequence[int] | None = None) -> None:
        """Raise `InputError` for the first vector with a non-finite component, naming its line if known."""
        invalid_indices = np.flatnonzero(~np.isfinite(self.vectors).all(axis=1))
        if len(invalid_indices):
            index = int(invalid_indices[0])
            raise InputError(
                file,
                f"invalid vector for {self.words[index].strip()[:40]!r}: a component is NaN, infinite or "
                "beyond 3.4e38. Fix or remove the vector.",
                line_numbers[index] if line_numbers else None,
            )
