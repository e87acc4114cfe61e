"""Thesaurus ingestion, from input files to the stored views."""

from tests.support.database import fetch_rows
from tests.support.file_variants import write_file


def test_wordnet_links_and_sense_counts_are_stored(store, tmp_path):
    lmf = """<LexicalResource><Lexicon id="t" language="en">
    <LexicalEntry id="e1"><Lemma writtenForm="Hot" partOfSpeech="a"/>
      <Sense id="s1" synset="warm"><SenseRelation relType="antonym" target="s3"/><Count>7</Count></Sense>
      <Sense id="s2" synset="spicy"/></LexicalEntry>
    <LexicalEntry id="e2"><Lemma writtenForm="cold" partOfSpeech="a"/>
      <Sense id="s3" synset="cool"/></LexicalEntry>
    <Synset id="spicy"><SynsetRelation relType="similar" target="elsewhere"/></Synset>
    <Synset id="warm"><SynsetRelation relType="hyponym" target="spicy"/></Synset><Synset id="cool"/>
    </Lexicon></LexicalResource>"""
    assert store.ingest_thesaurus(write_file(tmp_path, "t.xml", lmf)).summary["skipped"] == 1
    words = fetch_rows(store, "select word, node, sense, count from thesaurus_words order by word, sense")
    assert words == [("cold", "cool", 1, 0), ("hot", "warm", 1, 7), ("hot", "spicy", 2, 0)]
    assert fetch_rows(
        store, "select node, relation, target, is_parent from thesaurus_links order by all"
    ) == [
        ("spicy", "hypernym", "warm", True),
        ("warm", "antonym", "cool", False),
        ("warm", "hyponym", "spicy", False),
    ]


def test_hierarchy_option_selects_parent_relation(cli, store, tmp_path):
    path = write_file(tmp_path, "parts.csv", "child,parent,relation\nwheel,car,Part of\n")
    assert "--hierarchy" in cli("ingest", "thesaurus", path).stderr
    assert cli("ingest", "thesaurus", path, "--hierarchy", "piece", "--replace").exit_code == 1
    assert "depth: 2" in cli("ingest", "thesaurus", path, "--hierarchy", "part of", "--replace").output
    assert fetch_rows(store, "from hypernyms('wheel')") == [("parts", "car", 1)]
