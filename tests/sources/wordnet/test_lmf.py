"""WN-LMF features, from model-written files to the stored views."""

import pytest

from simstore.errors import InputError
from tests.support.database import fetch_rows
from tests.support.file_variants import write_file


def make_lexicon(language, content, tag="Lexicon", lexicon_id=None):
    attributes = f'id="{lexicon_id or language}" language="{language}"'
    return f"<LexicalResource><{tag} {attributes}>{content}</{tag}></LexicalResource>"


def make_entry(word, *synset_ids, pos="n", forms=""):
    senses = "".join(f'<Sense id="{word}-{synset_id}" synset="{synset_id}"/>' for synset_id in synset_ids)
    lemma = f'<Lemma writtenForm="{word}" partOfSpeech="{pos}"/>'
    return f'<LexicalEntry id="{word}">{lemma}{forms}{senses}</LexicalEntry>'


def make_synset(synset_id, ili="", content="", **links):
    content += "".join(
        f'<SynsetRelation relType="{name}" target="{target}"/>' for name, target in links.items()
    )
    return f'<Synset id="{synset_id}" ili="{ili}">{content}</Synset>'


def write_files(directory, *contents):
    return [write_file(directory, f"{index}.xml", content) for index, content in enumerate(contents)]


ENGLISH = make_lexicon(
    "en",
    make_entry("tree", "e1")
    + make_entry("oak", "e3")
    + make_synset("e1", "i1")
    + make_synset("e2", "i2", hypernym="e1")
    + make_synset("e3", "i3", hypernym="e2")
    + make_synset("e4", "i4", hypernym="e2")
    + make_synset("e5", "in", hypernym="e2"),
)
JAPANESE = make_lexicon(
    "ja",
    '<Requires ref="en" version="1"/>'
    + "".join(map(make_entry, "楢楓漆", ["a3", "a4", "a5"], strict=True))
    + "".join(map(make_synset, ["a3", "a4", "a5"], ["i3", "i4", "in"], strict=True)),
)


@pytest.mark.parametrize("order", [1, -1])
def test_lexicons_share_links_through_ili(store, tmp_path, order):
    source = store.ingest_thesaurus(write_files(tmp_path, *[JAPANESE, ENGLISH][::order]), name="t")
    assert source.summary["skipped"] == 0
    assert dict(fetch_rows(store, "select word, node from thesaurus_words")) == {
        "tree": "e1",
        "oak": "e3",
        "楢": "e3",
        "楓": "e4",
        "漆": "a5",
    }
    store.solve("t", measure="wu_palmer")
    # Both have depth 3, and their parent, which the Japanese lexicon lacks, has depth 2.
    assert store.similarity("楢", "楓") == pytest.approx(2 * 2 / (3 + 3))


def test_missing_required_lexicon_is_reported(cli, tmp_path):
    result = cli("ingest", "thesaurus", *write_files(tmp_path, JAPANESE))
    assert "without the lexicon 'en'" in result.stderr
    assert "skipped, missing lexicon: 1 (en)" in result.output


def test_spellings_are_words_and_inflections_are_counted(store, tmp_path):
    forms = (
        '<Form writtenForm="ぶどう" script="Hira"/><Form writtenForm="ブドウ"/>'
        '<Form writtenForm="budou" script="Latn"/><Form writtenForm="葡萄だ"><Tag category="x">y</Tag></Form>'
    )
    definitions = (
        '<Definition language="en">a berry</Definition><Definition language="ja-JP">果物</Definition>'
    )
    paths = write_files(
        tmp_path,
        make_lexicon("ja", make_entry("葡萄", "j", forms=forms) + make_synset("j", content=definitions)),
        make_lexicon("en", make_entry("mouse", "e", forms='<Form writtenForm="mice"/>') + make_synset("e")),
    )
    summary = store.ingest_dictionary(paths, name="d").summary
    assert dict(fetch_rows(store, "select headword, definition from definitions")) == dict.fromkeys(
        ["葡萄", "ぶどう", "ブドウ"], "果物"
    )
    assert summary["skipped, inflected or romanized form"] == "3 (budou; 葡萄だ; mice)"
    assert summary["skipped, definition in another language"] == "1 (j)"
    assert summary["skipped, unused element Tag"] == "1"
    assert store.ingest_thesaurus(paths, name="t").summary["words"] == 4


def test_sense_numbers_follow_n_and_then_file_order(store, tmp_path):
    entry = """<LexicalEntry id="e"><Lemma writtenForm="seal" partOfSpeech="n"/>
    <Sense id="1" synset="washer"/><Sense id="2" synset="stamp" n="2"/><Sense id="3" synset="mammal" n="1"/>
    </LexicalEntry>"""
    names = ["mammal", "stamp", "washer"]
    content = make_lexicon(
        "en", entry + "".join(make_synset(name, content=f"<Definition>{name}</Definition>") for name in names)
    )
    paths = write_files(tmp_path, content)
    store.ingest_dictionary(paths, name="d")
    store.ingest_thesaurus(paths, name="t")
    for query in ("select sense, definition from definitions", "select sense, node from thesaurus_words"):
        assert sorted(fetch_rows(store, query)) == list(enumerate(names, 1))
    with pytest.raises(InputError, match="invalid n='two' in sense '2'"):
        store.ingest_thesaurus(write_files(tmp_path, content.replace('n="2"', 'n="two"')))


@pytest.mark.parametrize("order", [1, -1])
def test_extension_adds_senses_counts_and_links_to_its_base(store, tmp_path, order):
    extension = make_lexicon(
        "en",
        """<Extends id="en" version="1"/>
        <ExternalLexicalEntry id="oak"><Sense id="x-oak" synset="x1"/>
          <ExternalSense id="oak-e3"><SenseRelation relType="also" target="tree-e1"/><Count>4</Count>
          </ExternalSense></ExternalLexicalEntry>
        <ExternalLexicalEntry id="elm"><Sense id="x-elm" synset="x1"/></ExternalLexicalEntry>
        <ExternalSynset id="e1"><SynsetRelation relType="hypernym" target="x1"/></ExternalSynset>"""
        + make_synset("x1"),
        "LexiconExtension",
        "x",
    )
    source = store.ingest_thesaurus(write_files(tmp_path, *[extension, ENGLISH][::order]))
    senses = fetch_rows(store, "select sense, node, count from thesaurus_words where word = 'oak' order by 1")
    assert senses == [(1, "e3", 4), (2, "x1", 0)]
    links = fetch_rows(store, "select node, relation, target from thesaurus_links")
    assert {("e1", "hypernym", "x1"), ("e3", "also", "e1")} <= set(links)
    assert source.summary["skipped, extension of a missing entry"] == "1 (elm)"


@pytest.mark.parametrize("relation", ["anto_gradable", "anto_simple", "anto_converse"])
def test_antonym_subtypes_score_like_antonyms(store, tmp_path, relation):
    scores = []
    for name in (relation, "antonym"):
        entries = make_entry("wet(p)", "1", pos="a") + make_entry("dry(ip)", "2", pos="s")
        content = make_lexicon("en", entries + make_synset("1", **{name: "2"}) + make_synset("2"))
        store.ingest_thesaurus(write_files(tmp_path, content), name=name)
        for measure in ("link", "walk"):
            store.solve(name, measure=measure, name=f"{name}_{measure}")
            scores.append(store.similarity("wet", "dry", model=f"{name}_{measure}"))
    assert scores == [1, 0, 1, 0]


def test_only_adjectives_lose_a_syntactic_marker(store, tmp_path):
    entries = make_entry("aplenty(ip)", "1", pos="s") + make_entry("401(a)", "1")
    store.ingest_thesaurus(write_files(tmp_path, make_lexicon("en", entries + make_synset("1"))))
    assert fetch_rows(store, "select word from thesaurus_words order by 1") == [("401(a)",), ("aplenty",)]
