"""Fitted terms that ship with the package, as JSON files in `simstore/data/blends/`.

A file maps a variant's name to a list of terms, one for each part. Beside its knots, a term records their
*rarity* in the part that it was fitted on. This lets it serve a part whose scores have another distribution,
such as a different encoder: each knot moves to the score that is equally rare there.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Self

import numpy as np

from simstore.errors import make_unknown_name_error
from simstore.measures.blend.scales import Curve
from simstore.measures.blend.terms import Term
from simstore.types import FloatArray

PRESET_DIRECTORY = files("simstore") / "data" / "blends"


@dataclass(frozen=True)
class PresetTerm:
    role: str  # What kind of part the term expects, such as "walk".
    term: Term
    rarities: FloatArray  # Shape (knot_count,): `estimate_rarity_scale` at each knot.

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        knots, scaled, values, rarities = (
            np.array(record[key]) for key in ("knots", "scaled", "values", "rarities")
        )
        term = Term(Curve(knots, scaled), Curve(knots, values), record["weight"], record["missing_value"])
        return cls(record["role"], term, rarities)

    def to_json(self) -> dict[str, Any]:
        term = self.term
        arrays = {"scaled": term.scale.values, "values": term.curve.values, "rarities": self.rarities}
        return {
            "role": self.role,
            "weight": round(term.weight, 5),
            "missing_value": round(term.missing_value or 0, 5),
            "knots": [float(f"{knot:.7g}") for knot in term.scale.knots],
            **{key: array.round(5).tolist() for key, array in arrays.items()},
        }

    def recalibrate(self, rarity_scale: Curve) -> Term:
        """Return the term for a part whose scores have the rarities `rarity_scale`."""
        knots = rarity_scale.knots
        original_scores = np.interp(rarity_scale.values, self.rarities[1:-1], self.term.scale.knots[1:-1])
        scale, curve = (
            Curve(knots, function(original_scores)) for function in (self.term.scale, self.term.curve)
        )
        return Term(scale, curve, self.term.weight, self.term.missing_value)


def load_preset(name: str) -> list[PresetTerm]:
    """Return the terms of the preset `FILE/VARIANT`."""
    presets = {
        f"{path.name.removesuffix('.json')}/{variant}": records
        for path in PRESET_DIRECTORY.iterdir()
        for variant, records in json.loads(path.read_text("utf-8")).items()
    }
    if name not in presets:
        raise make_unknown_name_error("blend preset", name, presets)
    return [PresetTerm.from_json(record) for record in presets[name]]


def format_presets(variants: Mapping[str, Sequence[PresetTerm]]) -> str:
    """Return the content of a preset file, with one line for each term."""
    blocks = [
        f"{json.dumps(variant)}: [\n" + ",\n".join(json.dumps(term.to_json()) for term in terms) + "\n]"
        for variant, terms in sorted(variants.items())
    ]
    return "{\n" + ",\n".join(blocks) + "\n}\n"
