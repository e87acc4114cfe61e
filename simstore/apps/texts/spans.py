"""Maps tokens to the characters of the original text, which the tokenizer cleans before it splits it."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from simstore.text.normalization import clean_text


def locate_tokens(text: str, surfaces: Sequence[str]) -> list[tuple[int, int]]:
    """Return the (start, stop) offsets in `text` of each of `surfaces`, which are all its tokens in order."""
    surfaces = ["".join(surface.split()) for surface in surfaces]
    pieces = ["".join(clean_text(character).split()) for character in text]
    offsets = [offset for offset, piece in enumerate(pieces) for _ in piece]  # Of each cleaned character.
    if not offsets:
        return [(0, 0)] * len(surfaces)
    firsts, lasts = _align_characters("".join(surfaces), "".join(pieces))
    return [
        (offsets[firsts[start]], offsets[lasts[stop - 1]] + 1) if start < stop else (0, 0)
        for start, stop in pairwise(accumulate(map(len, surfaces), initial=0))
    ]


def _align_characters(source: str, target: str) -> tuple[Sequence[int], Sequence[int]]:
    """Return the first and the last index in `target` that correspond to each character of `source`."""
    if source == target:
        return range(len(source)), range(len(source))
    firsts: list[int] = []
    lasts: list[int] = []
    for tag, start, stop, target_start, target_stop in SequenceMatcher(None, source, target).get_opcodes():
        if tag == "equal" or stop - start == target_stop - target_start:
            firsts += range(target_start, target_stop)
            lasts += range(target_start, target_stop)
        else:
            firsts += [min(target_start, len(target) - 1)] * (stop - start)
            lasts += [max(target_stop - 1, 0)] * (stop - start)
    return firsts, lasts
