"""The tokenizer that splits query text into a model's words."""

from collections.abc import Sequence
from dataclasses import replace

from simstore.sources.tokenizers import load_tokenizer
from simstore.storage.catalog import list_model_sources
from simstore.storage.database import Database
from simstore.storage.records import Model
from simstore.storage.vocabulary import list_vocabulary
from simstore.text.tokenizer import Tokenizer, detect_tokenizer


def load_query_tokenizer(database: Database, model: Model, texts: Sequence[str]) -> Tokenizer:
    """Return the tokenizer of the model's source (for a blend, its oldest source), adapted to `texts`.

    It keeps all content words whatever the source's `pos` setting: 東京の地震 must not lose 東京.
    """
    with database.open_connection():
        source = (
            database.get_source(model.source) if model.source else list_model_sources(database, model.id)[0]
        )
        tokenizer = load_tokenizer(database, source)
        if tokenizer.name != "japanese" and detect_tokenizer(texts) == "japanese":
            # The source was pre-tokenised or mostly English, but `texts` are unsegmented Japanese.
            lexicon = frozenset(list_vocabulary(database, model.id))
            return Tokenizer("japanese", lexicon=lexicon, keep_case=tokenizer.keep_case)
    return replace(tokenizer, pos="content")
