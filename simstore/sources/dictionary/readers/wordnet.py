"""Read a wordnet as a dictionary: each word of a synset is defined by the synset's gloss."""

from collections.abc import Iterable, Iterator, Sequence

from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.sources.dictionary.entries import Entry
from simstore.sources.wordnet.lmf import DEFINITION_TAGS, read_lmf
from simstore.sources.wordnet.synsets import Synset
from simstore.sources.wordnet.wndb import read_wordnet


def read_wordnet_entries(files: Sequence[InputFile], skipped: SkipCounter) -> Iterator[Entry]:
    return _convert_synsets(read_wordnet(files, skipped))


def read_lmf_entries(files: Sequence[InputFile], skipped: SkipCounter) -> Iterator[Entry]:
    return _convert_synsets(read_lmf(files, skipped, DEFINITION_TAGS))


def _convert_synsets(synsets: Iterable[Synset]) -> Iterator[Entry]:
    """Yield one entry for each member, ordered by part of speech (nouns first) and then by sense number."""
    senses = [(member, synset) for synset in synsets for member in synset.members]
    senses.sort(key=lambda sense: (sense[1].pos != "noun", sense[1].pos or "", sense[0].sense_number))
    return (Entry(member.word, synset.gloss, synset.pos, synset.language) for member, synset in senses)
