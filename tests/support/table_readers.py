"""Every reader of tabular input, adapted to return a list of tuples, with a sample table for each."""

from simstore.io.skipped import SkipCounter
from simstore.io.word_lists import read_pairs, read_words
from simstore.sources.corpus.readers import formats
from simstore.sources.corpus.readers.counts import read_counts
from simstore.sources.dictionary.formats import group_files_by_format, read_dictionary
from simstore.sources.gold.reader import read_gold_file
from simstore.sources.thesaurus.readers.formats import read_thesaurus


def read_dictionary_rows(*files):
    return [entry[:2] for entry in read_dictionary(group_files_by_format(list(files)), SkipCounter())]


def read_corpus_rows(file):
    blocks = formats.iter_blocks(file, formats.resolve_format(file), 1000, SkipCounter())
    return [(line,) for block in blocks for _, line in block.iter_lines()]


def read_count_rows(file):
    batches = read_counts(file, SkipCounter()) if formats.resolve_format(file) == "counts" else []
    return [
        row for batch in batches for row in zip(batch["word"], batch["context"], batch["count"], strict=True)
    ]


def read_thesaurus_rows(file):
    thesaurus, _ = read_thesaurus([file], SkipCounter())
    nodes = list(thesaurus.nodes)
    return [(word, nodes[node_index].strip("/")) for word, node_index in thesaurus.senses]


def read_gold_rows(file):
    return [pair for pairs in read_gold_file(file, SkipCounter()).sets.values() for pair in pairs]


def read_word_rows(file):
    return [(word,) for word in read_words(file)]


def read_pair_rows(file):
    return list(zip(*read_pairs(file), strict=True))


_TEXTS = ["家で飼う, 小さな動物。", '地面が"揺れる"こと。', "空から降る水; 雨水。"]
_FIRST_WORDS, _SECOND_WORDS = ["猫", "地震", "null"], ["犬", "津波", "007"]
_NUMBERS = [1.5, 2000.25, 0.125]
SAMPLE_COLUMNS_BY_READER = {
    read_dictionary_rows: {"headword": _FIRST_WORDS, "definition": _TEXTS},
    read_corpus_rows: {"text": _TEXTS},
    read_count_rows: {"word": _FIRST_WORDS, "context": _SECOND_WORDS, "count": _NUMBERS},
    read_thesaurus_rows: {"word": _FIRST_WORDS, "path": ["生物/動物", "自然/災害", "抽象"]},
    read_gold_rows: {"word1": _FIRST_WORDS, "word2": _SECOND_WORDS, "score": _NUMBERS},
    read_word_rows: {"word": _FIRST_WORDS},
    read_pair_rows: {"word1": _FIRST_WORDS, "word2": _SECOND_WORDS},
}


def get_expected_rows(reader):
    return list(zip(*SAMPLE_COLUMNS_BY_READER[reader].values(), strict=True))


def get_sample_table(reader):
    """Return the sample for `reader` as a list of rows, the first of which is the header."""
    return [list(SAMPLE_COLUMNS_BY_READER[reader]), *map(list, get_expected_rows(reader))]
