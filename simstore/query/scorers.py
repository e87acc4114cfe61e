"""The scorer that queries use."""

from simstore.measures.base import Scorer
from simstore.measures.context import load_scorer
from simstore.measures.text_scorer import TextScorer
from simstore.storage.database import Database
from simstore.storage.records import Model


def load_text_scorer(database: Database, name: str | None = None) -> tuple[Model, Scorer]:
    """Like `load_scorer`, but `score_words` also scores phrases."""
    model, scorer = load_scorer(database, name)
    return model, TextScorer.from_model(database, model, scorer)
