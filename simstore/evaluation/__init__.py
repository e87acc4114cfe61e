"""Evaluation of models against gold sets, pseudo-words, a thesaurus or each other.

`evaluate.evaluate_models` passes each model to one `base.Evaluator` per evaluation and stores the results.
`sweep` ranks parameter settings without publishing a model, and `report` renders stored results.
"""

from typing import Literal

# How an asymmetric model's scores of (word1, word2) and (word2, word1) become one score. This is a plain
# assignment because typer and `typing.get_args` do not unwrap a `type` alias.
Direction = Literal["mean", "forward", "backward", "max", "min"]
