"""Variants and phrases in Python, SQL, the CLI and evaluations. The samples are model-written."""

import shutil

import numpy as np
import pytest

from simstore import SimstoreError, Store, UnknownWordError
from simstore.measures.context import load_scorer
from tests.support.database import fetch_rows, get_database
from tests.support.encoders import write_static_model

WORDS = ["蜜柑", "子供", "サーバー", "学校", "有機", "トマト", "地震", "被害", "走る", "color"]
COUNTS = np.random.default_rng(0).integers(1, 9, (len(WORDS), 6))
UNIT_ROWS = dict(zip(WORDS, COUNTS / np.linalg.norm(COUNTS, axis=1, keepdims=True), strict=True))
VARIANTS = {
    "みかん": "蜜柑",
    "ﾐｶﾝ": "蜜柑",
    "子ども": "子供",
    "サーバ": "サーバー",
    "學校": "学校",
    "Colour": "color",
}


def compute_cosine(a, b):
    return float(UNIT_ROWS[a] @ UNIT_ROWS[b])


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    directory = tmp_path_factory.mktemp("variants")
    lines = [f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, COUNTS, strict=True)]
    (directory / "vectors.txt").write_text(f"{len(WORDS)} 6\n" + "".join(lines))
    store = Store(directory / "store")
    store.ingest_vectors(directory / "vectors.txt")
    store.solve("vectors", "cosine", name="cosine")
    store.solve("vectors", "edit", name="edit")
    store.blend("cosine", "edit", name="blend")
    return store


@pytest.fixture
def writable_store(store, tmp_path):
    return Store(shutil.copytree(store.path, tmp_path / "copy"))


def test_variant_scores_as_its_word_in_python_and_sql(store, both_versions):
    expected = [pytest.approx(compute_cosine(word, "地震"), abs=1e-6) for word in VARIANTS.values()]
    assert [store.similarity(variant, "地震") for variant in VARIANTS] == expected
    assert store.similarities([(variant, "地震") for variant in VARIANTS])["score"].to_pylist() == expected
    words = f"unnest({[*VARIANTS, '未完']}) with ordinality as t(w, n)"
    scores, exact_scores, nearest, variant_rows, contexts, shared, compared = both_versions(
        store,
        [
            f"select similarity(w, '地震') from {words} order by n",
            f"select similarity(w, '地震', exact := true) from {words} order by n",
            f"select neighbor from {words}, nearest(w, k := 1) order by n",
            "from word_variants where variant = 'みかん' order by model",
            "select (select count(*) from contexts('みかん')), "
            "(select count(*) from contexts('みかん', exact := true))",
            "select sum(contribution) from shared_contexts('みかん', '子ども')",
            "select model, score from compare('みかん', '子ども')",
        ],
    )
    assert [score for (score,) in scores] == [*expected, None]
    assert {score for (score,) in exact_scores} == {None}
    assert [word for (word,) in nearest] == store.neighbors(*VARIANTS.values(), k=1)["neighbor"].to_pylist()
    assert variant_rows == [("blend", "みかん", "蜜柑", "kana"), ("cosine", "みかん", "蜜柑", "kana")]
    assert contexts == [(6, 0)]
    assert shared == [(pytest.approx(compute_cosine("蜜柑", "子供"), abs=1e-6),)]
    assert dict(compared) == {
        model: pytest.approx(store.similarity("みかん", "子ども", model=model), abs=1e-6)
        for model in ("cosine", "edit", "blend")
    }


def test_string_measure_scores_the_typed_spelling(store):
    assert store.similarity("みかん", "蜜柑", model="edit") < store.similarity("蜜柑", "蜜柑", model="edit")


@pytest.mark.parametrize("text", ["みかん", "走った", "有機トマト"])
def test_exact_rejects_substitutions(store, cli, text):
    with pytest.raises(UnknownWordError, match="Without exact=True"):
        store.similarity(text, "地震", exact=True)
    assert store.similarities([(text, "地震")], exact=True)["score"].to_pylist() == [None]
    assert cli("neighbors", text, "--exact").exit_code == 1
    assert cli("neighbors", text).exit_code == 0


def test_resolve_names_each_step(store):
    rows = store.resolve("地震", "COLOR", "みかん", "はしった", "地震被害", "走らない").to_pylist()
    assert [(row["step"], row["resolved"]) for row in rows] == [
        ("stored", "地震"),
        ("normalized", "color"),
        ("variant", "蜜柑"),
        ("dictionary_form", "走る"),
        ("phrase", "地震"),
        ("phrase", "被害"),
        (None, None),
    ]


def test_phrase_has_one_score_in_every_interface(writable_store, tmp_path, caplog):
    store = writable_store
    expected = {
        word: (compute_cosine("有機", word) + 2 * compute_cosine("トマト", word)) / 3 for word in WORDS
    }
    assert store.similarity("有機トマト", "地震") == pytest.approx(expected["地震"], abs=1e-6)
    assert store.similarity("地震", "有機トマト") == pytest.approx(expected["地震"], abs=1e-6)
    neighbors = store.neighbors("有機トマト", k=4)
    assert neighbors["neighbor"].to_pylist() == sorted(expected, key=expected.get, reverse=True)[:4]
    (tmp_path / "gold.csv").write_text(
        "word1,word2,rating\n" + "".join(f"有機トマト,{word},{score}\n" for word, score in expected.items())
    )
    store.ingest_gold(tmp_path / "gold.csv")
    with caplog.at_level("INFO"):
        pearson = next(
            row for row in store.evaluate(model="cosine").to_pylist() if row["metric"] == "pearson"
        )
    assert (pearson["value"], pearson["covered"]) == (pytest.approx(1), len(WORDS))
    assert "stored 10, phrase 1" in caplog.text


def test_two_phrases_score_by_their_best_matching_parts(store):
    cosines = np.array([[compute_cosine(a, b) for b in ("地震", "被害")] for a in ("有機", "トマト")])
    expected = min(np.average(cosines.max(axis), weights=[1, 2]) for axis in (0, 1))
    pairs = [
        ("有機トマト", "地震被害"),
        ("zzz", "地震被害"),
        ("地震被害", "地震の被害"),
        ("地震被害", "有機トマト"),
    ]
    assert store.similarities(pairs)["score"].to_pylist() == pytest.approx(
        [expected, None, 1, expected], abs=1e-6
    )


def test_user_variants_apply_until_dropped(writable_store, tmp_path):
    store = writable_store
    (tmp_path / "terms.csv").write_text(
        "variant,word\n鯖,サーバー\nＳＲＶ,鯖\n学校,スクール\nみかん,トマト\n"
    )
    store.ingest_variants(tmp_path / "terms.csv")
    words = ["srv", "スクール", "みかん"]
    expected = ["サーバー", "学校", "トマト"]
    assert store.resolve(*words)["resolved"].to_pylist() == expected
    for word, expected_word in zip(words, expected, strict=True):
        assert fetch_rows(store, "select similarity(?, ?)", [word, expected_word]) == [(pytest.approx(1),)]
    store.drop("terms")
    assert store.resolve(*words)["resolved"].to_pylist() == [None, None, "蜜柑"]


def test_conflicting_user_variants_name_the_line(tmp_path):
    (tmp_path / "terms.csv").write_text("variant,word\npc,パソコン\npc,パトカー\n")
    with pytest.raises(SimstoreError, match=r"line 3: 'pc' is a variant of both"):
        Store(tmp_path / "store").ingest_variants(tmp_path / "terms.csv")


def test_user_variants_merge_corpus_counts_and_appends(tmp_path):
    store = Store(tmp_path / "store")
    (tmp_path / "terms.csv").write_text("variant,word\nスマートフォン,スマホ\n携帯端末,スマホ\n")
    (tmp_path / "a.txt").write_text("スマホを買った。\nスマートフォンを売った。\n")
    (tmp_path / "b.txt").write_text("携帯端末を落とした。\n")
    store.ingest_corpus(tmp_path / "a.txt", name="text", variants=tmp_path / "terms.csv", min_count=1)
    store.ingest_corpus(tmp_path / "b.txt", name="text", append=True)
    counts = dict(fetch_rows(store, "select word, count from words"))
    assert counts == {"スマホ": 3, "買う": 1, "売る": 1, "落とす": 1}
    store.solve("text", "cosine")
    assert store.resolve("携帯端末")["resolved"].to_pylist() == ["スマホ"]


def test_defining_words_count_as_their_variant_headwords(tmp_path):
    store = Store(tmp_path / "store")
    (tmp_path / "words.tsv").write_text(
        "headword\tdefinition\n持つ\t手にとる\n取る\t手でもつ\n作る\t手でこしらえる\n"
        "大工\t家をつくった人\n鞄\t荷物をもって歩く袋\n鍋\tもつを煮る道具\n"
    )
    store.ingest_dictionary(tmp_path / "words.tsv")
    counts = dict(fetch_rows(store, "select word, count from words"))
    assert [counts.get(word) for word in ("持つ", "取る", "作る", "とる", "つくる")] == [2, 1, 1, None, None]
    assert counts["もつ"] == 1  # The noun is another word.


def test_each_part_of_a_blend_resolves_a_phrase(store, tmp_path):
    store = Store(shutil.copytree(store.path, tmp_path / "store"))
    store.ingest_encoder(write_static_model(tmp_path / "encoder"), vocabulary="vectors", workers=1)
    store.blend("cosine", "encoder", name="open")
    pair = "color 有機トマト", "color"
    assert store.resolve(pair[0], model="open")["step"].to_pylist() == ["string"]
    terms = [part.term for part in load_scorer(get_database(store), "open")[1].parts]
    part_scores = [store.similarity(*pair, model=model) for model in ("cosine", "encoder")]
    values = [term.curve(np.array(score)) for term, score in zip(terms, part_scores, strict=True)]
    assert min(values) > 0
    assert store.similarity(*pair, model="open") == pytest.approx(sum(values))


def test_expansion_of_a_variant_starts_with_its_word(store):
    alternatives = store.expand("みかん", k=2)["alternative"].to_pylist()
    assert alternatives == ["みかん", "蜜柑", *store.neighbors("蜜柑", k=1)["neighbor"].to_pylist()]
