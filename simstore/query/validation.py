"""Checks of the arguments that several queries share."""

from simstore.errors import SimstoreError, format_option
from simstore.storage.records import Model


def check_positive(keyword: str, value: int) -> None:
    """Raise unless the argument `keyword` is at least 1."""
    if value < 1:
        raise SimstoreError(f"Invalid {format_option(keyword, value)}: expected 1 or more.")


def check_k_is_stored(model: Model, k: int) -> None:
    """Raise if `k` exceeds the length of the model's stored neighbour lists."""
    if k > model.top:
        raise SimstoreError(
            f"Cannot return {k} neighbours: {model.name} was solved with {format_option('top', model.top)}. "
            f"Use a smaller {format_option('k')}, or solve it again with a larger {format_option('top')}."
        )
