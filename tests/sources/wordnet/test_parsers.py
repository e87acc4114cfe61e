"""The synsets that the WordNet database and LMF parsers return."""

from simstore.io.files import list_input_files
from simstore.io.skipped import SkipCounter
from simstore.sources.wordnet.lmf import GRAPH_TAGS, read_lmf
from simstore.sources.wordnet.wndb import read_wordnet
from tests.support.dictionary_samples import LMF, WORDNET, write_sample_files


def test_wordnet_synsets_have_links_sense_numbers_and_frequencies(tmp_path):
    files = list_input_files(write_sample_files(tmp_path, WORDNET))
    synsets = {synset.id: synset for synset in read_wordnet(files, SkipCounter())}
    assert synsets["00000010-n"].members == [("Cat", 2, 18), ("house cat", 1, 0)]
    assert synsets["00000010-n"].links == [("hypernym", "00000020-n"), ("derivation", "00000010-v")]
    assert synsets["00000020-a"].members == [("furry", 1, 3)]


def test_lmf_synsets_have_links_and_frequencies(tmp_path):
    synset = read_lmf(list_input_files(write_sample_files(tmp_path, LMF)), SkipCounter(), GRAPH_TAGS)[0]
    assert (synset.members, synset.links) == ([("cat", 1, 3)], [("hypernym", "s2"), ("antonym", "s2")])
