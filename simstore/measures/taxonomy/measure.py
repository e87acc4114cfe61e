"""The base class of the measures on a thesaurus, and the parameter that several of them share."""

from collections.abc import Sequence
from dataclasses import dataclass

from simstore.measures.base import Measure
from simstore.measures.parameters import Parameter, make_choice_parser
from simstore.measures.taxonomy.senses import SENSE_RULES

SENSES = Parameter(
    "senses",
    "max",
    f"How to aggregate the scores of two words' sense pairs: {', '.join(SENSE_RULES)}.",
    make_choice_parser(*SENSE_RULES),
)


@dataclass(frozen=True, kw_only=True)
class ThesaurusMeasure(Measure):
    """A measure whose source is a thesaurus."""

    @property
    def kinds(self) -> Sequence[str]:
        return ("thesaurus",)
