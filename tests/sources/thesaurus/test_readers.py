"""Detection and reading of each thesaurus format, in its documented layout and common variants."""

from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simstore.errors import SimstoreError
from simstore.io.accounting import summarize_input
from simstore.io.files import list_input_files
from simstore.io.options import ReadOptions
from simstore.io.skipped import SkipCounter
from simstore.io.tables.reader import TABLE_FORMATS
from simstore.sources.thesaurus import ThesaurusFormat
from simstore.sources.thesaurus.readers.formats import READERS, read_thesaurus
from tests.support.database import fetch_rows
from tests.support.dictionary_samples import LMF, WORDNET
from tests.support.file_variants import write_file
from tests.support.mutations import apply_mutations, mutation_lists

BUNRUIDB = """000001,00001,A,体,自然,動物,哺乳類,1.5500,01,01,01,猫,猫,ねこ,こね
000002,00002,B,体,自然,動物,哺乳類,1.5500,01,02,01,子犬・小犬,子犬・小犬,こいぬ,ぬいこ
000003,00002,1,体,自然,動物,哺乳類,1.5500,01,02,01,子犬,子犬,こいぬ,ぬいこ
000004,00002,2,体,自然,動物,哺乳類,1.5500,01,02,01,小犬,小犬,こいぬ,ぬいこ
000005,00003,A,体,自然,動物,哺乳類,1.5500,01,99,99,＊,＊,＊,＊
000006,00004,B,他,,感動,掛け声,4.3020,01,01,01,それ（其れ）,それ,それ,れそ
"""
CLASS_NUMBER_TABLE = """word\tclass_number\tclass_label\tentry_number\treading\tvariants
ネコ\t1.5501\t体-自然-動物-哺乳類\t1.5501-03-01-02\tネコ\t猫|ねこ
"""
SUDACHI = """000001,1,0,1,0,0,0,(),会計,,
000001,1,1,2,0,0,0,(),お愛想,,
000001,1,2,3,0,0,0,(),削除,,

000002,,,,,,,,B\\u002FS,,
000002,,,,,,,,貸借対照表,,
"""
SOLR = '# a, comment\n\n1\\,000, 千\n"tv, television => telly\ni-pod => i-pod, ipod\n\\#1, a\\=>b, c\\\\d\n'
SAMPLES = {
    "paths": {"t.csv": "word,path,count\n猫,動物/哺乳類,2\n桜,植物,\n"},
    "links": {
        "t.tsv": "child\tparent\trelation\tweight\na\tb\thypernym\t2\nb\ta\thyponym\t1\nb\tc\tantonym\t\n"
    },
    "two tables": {"w.tsv": "猫\tn1\n犬\tn2\n", "l.tsv": "n1\tn0\nn2\tn0\n"},
    "bunruidb": {"t.txt": BUNRUIDB},
    "numbered": {"t.tsv": CLASS_NUMBER_TABLE},
    "sudachi": {"t.txt": SUDACHI},
    "solr": {"t.txt": SOLR},
    "glossary": {"t.csv": 'term,synonyms,note\nPC,"パソコン、computer",x\n'},
    "wordnet": WORDNET,
    "lmf": LMF,
}


@pytest.fixture
def content_reader(tmp_path):
    """A function that writes each argument to a file, and reads the files as one thesaurus."""

    def read_contents(*contents, **options):
        paths = [write_file(tmp_path, f"{index}.txt", content) for index, content in enumerate(contents)]
        files = list_input_files(paths, ReadOptions.from_arguments(**options))
        thesaurus, _ = read_thesaurus(files, skipped := SkipCounter())
        summarize_input(files, skipped)  # Raises unless every row is accounted for.
        return thesaurus

    return read_contents


def list_senses(thesaurus):
    keys = list(thesaurus.nodes)
    return [(word, keys[node]) for word, node in thesaurus.senses]


def get_link_weights(thesaurus):
    keys = list(thesaurus.nodes)
    return {
        (keys[node], relation, keys[target]): weight
        for (node, target, relation), weight in thesaurus.links.items()
    }


def list_groups(thesaurus):
    return [
        [word for word, word_node in thesaurus.senses if word_node == node]
        for node in thesaurus.nodes.values()
    ]


@pytest.mark.parametrize(
    "content",
    [
        "word,path\n猫,動物/哺乳類\n桜,植物\n",
        "分類\t単語\n/動物／ 哺乳類/\t猫\n植物\t桜\n",
        "猫;動物/哺乳類\n桜;植物\n",
        "単語,大分類,中分類,小分類\n猫,動物,哺乳類,\n桜,植物,,\n",
        "subcategory,category,word\n哺乳類,動物,猫\n,植物,桜\n",
        "My list\n\nWord,Category\n猫,動物/哺乳類\n\n桜,植物\n",
    ],
)
def test_path_table_layouts_give_the_same_hierarchy(content_reader, content):
    thesaurus = content_reader(content)
    assert list_senses(thesaurus) == [("猫", "動物/哺乳類"), ("桜", "植物")]
    assert [link[::2] for link in get_link_weights(thesaurus)] == [
        ("動物", "/"),
        ("動物/哺乳類", "動物"),
        ("植物", "/"),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "Cat,animal\n",
        "parent,child\nanimal,ＣＡＴ\n,animal\n",
        "下位語\t上位語\ncat\tanimal\n",
        "child,parent,relation\ncat,animal,hyponym\n",
        "cat animal hypernym 1\n",
        "Pets,\n\ncat,animal\nanimal,\n",
    ],
)
def test_link_table_without_word_table_uses_node_keys_as_words(content_reader, content):
    thesaurus = content_reader(content)
    assert list_senses(thesaurus) == [("cat", "cat"), ("animal", "animal")]
    assert get_link_weights(thesaurus) == {("cat", "hypernym", "animal"): 1}


def test_child_link_adds_inverse_parent_link(content_reader):
    assert get_link_weights(content_reader("source,target,relation,weight\nanimal,cat,Hyponym,2\n")) == {
        ("animal", "hyponym", "cat"): 2,
        ("cat", "hypernym", "animal"): 2,
    }


@pytest.mark.parametrize(
    "words",
    ["猫\tn1\n発泡+する\tn2\n", "node,word\nn1,猫\nn2,発泡+する\n", "word,category\n猫,n1\n発泡する,n2\n"],
)
@pytest.mark.parametrize("hierarchy", ["n1,n0\nn2,n1\n", "hypernym\tsynset\nn0\tn1\nn1\tn2\n"])
@pytest.mark.parametrize("order", [1, -1])
def test_word_and_link_tables_are_detected_in_either_order(content_reader, words, hierarchy, order):
    thesaurus = content_reader(*[words, hierarchy][::order])
    assert list_senses(thesaurus) == [("猫", "n1"), ("発泡する", "n2")]
    assert list(get_link_weights(thesaurus)) == [("n1", "hypernym", "n0"), ("n2", "hypernym", "n1")]


@pytest.mark.parametrize("separator", [" > ", "\\", "→"])
def test_path_separator_is_detected(content_reader, separator):
    thesaurus = content_reader(f"word,path\n猫,動物{separator}哺乳類\n")
    assert list(thesaurus.labels.values()) == ["動物", "哺乳類"]


def test_node_keys_match_regardless_of_case_and_width(content_reader):
    thesaurus = content_reader("word,node\n猫,Cat\n犬,ｄｏｇ\n", "child,parent\ncat,pet\ndog,pet\n")
    assert list_senses(thesaurus) == [("猫", "cat"), ("犬", "dog")]


def test_name_column_supplies_words_or_class_labels(content_reader):
    nodes = "id,parent_id,name\n1,0,動物\n2,1,猫科\n"
    assert list_senses(content_reader(nodes)) == [("動物", "1"), ("猫科", "2")]
    thesaurus = content_reader(nodes, "word,node\n虎,2\n")
    assert list_senses(thesaurus) == [("虎", "2")]
    assert [thesaurus.labels[node] for node in sorted(thesaurus.classes)] == ["動物", "猫科"]


def test_omw_lemma_rows_are_read_as_senses(content_reader):
    rows = "# Title\tjpn\turl\n00000001-n\tjpn:def\t0\t獣\n00000001-n\tjpn:lemma\t猫\n"
    thesaurus = content_reader(rows, "00000001-n\t00000002-n\n")
    assert list_senses(thesaurus) == [("猫", "00000001-n")]
    assert list(get_link_weights(thesaurus)) == [("00000001-n", "hypernym", "00000002-n")]


def test_japanese_wordnet_table_has_synset_column_first(content_reader):
    assert list_senses(content_reader("02121620-n\t猫\thand\n")) == [("猫", "02121620-n")]


@pytest.mark.parametrize("content", [BUNRUIDB.encode("cp932"), BUNRUIDB.replace("1.5500,01,0", "1.55,1,")])
def test_bunruidb_records_give_senses_and_labelled_classes(content_reader, content):
    thesaurus = content_reader(content)
    assert list_senses(thesaurus) == [
        ("猫", "1.5500-01-01"),
        ("子犬", "1.5500-01-02"),
        ("小犬", "1.5500-01-02"),
        ("それ", "4.3020-01-01"),
    ]
    assert list(thesaurus.nodes)[:7] == ["/", "*.5", "*.55", "*.5500", "1.5500", "1.5500-01", "1.5500-01-01"]
    assert list(thesaurus.labels.values()) == [
        "自然",
        "動物",
        "哺乳類",
        "哺乳類",
        "他",
        "感動",
        "掛け声",
        "掛け声",
    ]


def test_class_number_table_adds_spelling_variants(content_reader):
    assert list_senses(content_reader(CLASS_NUMBER_TABLE)) == [
        (word, "1.5501-03-01") for word in ("ネコ", "猫", "ねこ")
    ]


@pytest.mark.parametrize(
    "content",
    [
        'PC,パソコン,computer\n千,"1,000"\n',
        "PC\tパソコン, computer\n千\t1,000\n",
        '番号,用語,説明,別名1,別名2\n1,PC,機械,パソコン,computer\n2,千,数,"1,000",\n',
        "Synonyms;Term\nパソコン、computer;PC\n1,000;千\n",
        'Our terms\nPC,パソコン,computer\n千,"1,000"\n',
    ],
)
def test_glossary_layouts_give_the_same_groups(content_reader, content):
    assert list_groups(content_reader(content, format="groups")) == [
        ["pc", "パソコン", "computer"],
        ["千", "1,000"],
    ]


@pytest.mark.parametrize("format", [None, "groups"])
def test_solr_and_sudachi_preserve_expansion_direction(store, tmp_path, content_reader, format):
    assert list_groups(content_reader(SOLR, format=format))[::3] == [["1,000", "千"], ["#1", "a=>b", "c\\d"]]
    assert list_groups(content_reader(SUDACHI, format=format)) == [["会計", "お愛想"], ["b/s", "貸借対照表"]]
    files = [write_file(tmp_path, "a.txt", SOLR + 'telly, "tv\n'), write_file(tmp_path, "b.txt", SUDACHI)]
    assert store.ingest_thesaurus(files, format=format).summary["skipped, withdrawn"] == "1 (削除)"
    assert fetch_rows(store, "select word, neighbor from thesaurus_forbidden order by all") == [
        ('"tv', "television"),
        ("ipod", "i-pod"),
        ("television", '"tv'),
        ("telly", "television"),
        ("お愛想", "会計"),
    ]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (["a,b,c\nd,e\n"], "ambiguous thesaurus format.*format='groups'"),
        (["動物/哺乳類,猫\n"], "add a header"),
        (["child,parent,weight\na,b,1\nb,c,-1\n"], "line 3: invalid weight -1"),
        (["word,path,sense\na,b/c,0\n"], "line 2: invalid sense number 0"),
        (["word,path\na," + "b/" * 201], "201 segments: expected at most 200"),
        (["a, b\nc => d => e\n"], "line 2: invalid mapping: expected one =>"),
        (["word,node\n猫,x\n", "child,parent\na,b\n"], "none of its nodes occurs in the links"),
        ([BUNRUIDB + "猫,犬\n"], "line 7: invalid 分類語彙表 record"),
        ([SUDACHI + "猫,犬\n"], "line 7: invalid Sudachi entry"),
        (["word,class_number\n猫,9.1\n"], "line 2: invalid class number '9.1'"),
        (["word,path\n"], "no words found"),
    ],
)
def test_invalid_input_is_reported(content_reader, contents, message):
    with pytest.raises(SimstoreError, match=message):
        content_reader(*contents)


@pytest.mark.parametrize("sample", SAMPLES)
@given(
    edits=mutation_lists,
    mutated_index=st.integers(0, 6),
    format=st.sampled_from([None, None, "groups", "links", "bunrui"]),
)
def test_mutated_input_gives_valid_graph_or_simstore_error(
    tmp_path_factory, sample, edits, mutated_index, format
):
    directory, files = tmp_path_factory.getbasetemp() / f"mangled {sample}", SAMPLES[sample]
    for index, (name, content) in enumerate(files.items()):
        write_file(
            directory,
            name,
            apply_mutations(content, edits) if index == mutated_index % len(files) else content,
        )
    try:
        input_files = list_input_files(directory, ReadOptions.from_arguments(format))
        thesaurus, _ = read_thesaurus(input_files, skipped := SkipCounter())
    except SimstoreError:
        return
    assert all(word.encode() and node < len(thesaurus.nodes) for word, node in thesaurus.senses)
    assert (
        skipped.read_row_count
        == skipped.stored_row_count + skipped.skipped_row_count + skipped.header_row_count
    )


def test_every_format_selects_a_reader():
    reader_names = {reader.name for reader in READERS}
    formats = set(get_args(ThesaurusFormat))
    assert formats - reader_names == {"groups", *TABLE_FORMATS}  # These select a reader by detection.
    assert reader_names - formats == {"bunruidb", "words"}  # Only detection selects these.
