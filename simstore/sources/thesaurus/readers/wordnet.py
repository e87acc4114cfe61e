"""Read a wordnet as a thesaurus: each synset is a node, which its equivalents in other lexicons share."""

from collections.abc import Sequence

from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.sources.thesaurus.graph import Sense, Thesaurus
from simstore.sources.wordnet.lmf import GRAPH_TAGS, read_lmf
from simstore.sources.wordnet.synsets import Synset, remove_suru_separator
from simstore.sources.wordnet.wndb import read_wordnet


def read_wordnet_synsets(files: Sequence[InputFile], thesaurus: Thesaurus, skipped: SkipCounter) -> None:
    _add_synsets(thesaurus, read_wordnet(files, skipped), skipped)


def read_lmf_synsets(files: Sequence[InputFile], thesaurus: Thesaurus, skipped: SkipCounter) -> None:
    _add_synsets(thesaurus, read_lmf(files, skipped, GRAPH_TAGS), skipped)


def _add_synsets(thesaurus: Thesaurus, synsets: Sequence[Synset], skipped: SkipCounter) -> None:
    keys = {synset.id: synset.equivalent_id or synset.id for synset in synsets}
    for synset in synsets:
        thesaurus.add_node(key := keys[synset.id])
        for word, sense_number, frequency in synset.members:
            thesaurus.add_word(remove_suru_separator(word), key, Sense(sense_number, frequency, synset.pos))
        skipped.count_stored(len(synset.members))
    for synset in synsets:
        for relation, target_id in synset.links:
            if (target_key := keys.get(target_id, target_id)) not in thesaurus.nodes:
                skipped.add_part("link to a missing synset", target_id)
            elif target_key == keys[synset.id] and target_id != synset.id:
                skipped.add_part("link between equivalent synsets", target_id)
            else:
                thesaurus.add_link(keys[synset.id], target_key, relation)
