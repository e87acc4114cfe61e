"""Loads Debian's WordNet database into NLTK and wn, neither of which reads it unmodified."""

import shutil
import warnings
from collections import defaultdict
from xml.sax.saxutils import quoteattr

import nltk
import wn
from nltk.corpus.reader.wordnet import WordNetCorpusReader


class _OfflineReader(WordNetCorpusReader):
    def map_wn(self, version="wordnet"):
        """Skip the mapping to NLTK's WordNet: it needs a download, and only other languages use it."""


def open_nltk(wordnet_directory, work_directory):
    directory = work_directory / "nltk_wordnet"
    if not directory.exists():
        shutil.copytree(wordnet_directory, directory)
        (directory / "lexnames").write_text("".join(f"{index:02} file{index} 0\n" for index in range(45)))
    nltk.data.path.append(str(directory))
    with warnings.catch_warnings(action="ignore"):
        return _OfflineReader(str(directory), None)


def get_nltk_synsets(reader, word):
    """Return the synsets that contain `word`. `reader.synsets` would add the synsets of its stems."""
    offsets = reader._lemma_pos_offset_map[word.replace(" ", "_")]
    return [
        reader.synset_from_pos_and_offset(pos, offset) for pos in "nvar" for offset in offsets.get(pos, ())
    ]


def open_wn(reader, work_directory):
    """Import the words and hypernym links of an NLTK `reader` into wn through a WN-LMF file."""
    wn.config.data_directory = work_directory / "wn"
    if not wn.lexicons():
        (work_directory / "wordnet.xml").write_text("\n".join(_iter_lmf_lines(reader)), "utf-8")
        wn.add(work_directory / "wordnet.xml", progress_handler=None)
    return wn.Wordnet("w", expand="", normalizer=None, search_all_forms=False)


def _iter_lmf_lines(reader):
    def format_synset_id(synset):
        return f"w-{synset.offset()}-{synset.pos()}"

    synsets, senses = list(reader.all_synsets()), defaultdict(list)
    for synset in synsets:
        for word in {name.lower().replace("_", " ") for name in synset.lemma_names()}:
            senses[word, synset.pos()].append(format_synset_id(synset))
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<!DOCTYPE LexicalResource SYSTEM "http://globalwordnet.github.io/schemas/WN-LMF-1.0.dtd">'
    yield '<LexicalResource><Lexicon id="w" label="w" language="en" email="-" license="-" version="1">'
    for index, ((word, pos), synset_ids) in enumerate(senses.items()):
        yield f'<LexicalEntry id="e{index}"><Lemma writtenForm={quoteattr(word)} partOfSpeech="{pos}"/>'
        yield from (f'<Sense id="e{index}-{synset_id}" synset="{synset_id}"/>' for synset_id in synset_ids)
        yield "</LexicalEntry>"
    for synset in synsets:
        yield f'<Synset id="{format_synset_id(synset)}" ili="" partOfSpeech="{synset.pos()}">'
        for parent in synset.hypernyms() + synset.instance_hypernyms():
            yield f'<SynsetRelation relType="hypernym" target="{format_synset_id(parent)}"/>'
        yield "</Synset>"
    yield "</Lexicon></LexicalResource>"
