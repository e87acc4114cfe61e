"""Spelling variants and phrase analysis, on model-written vocabularies."""

import random

import pytest

from simstore.text import mecab
from simstore.text.resolution import ProbedVocabulary, resolve_texts
from simstore.text.unidic import list_lexeme_spellings, list_lexemes
from simstore.text.variants import build_variants

SPELLING_GROUPS = [
    "みかん ミカン 蜜柑",
    "子ども 子供 こども",
    "サーバ サーバー",
    "學校 学校",
    "申し込み 申込み 申込",
    "つくる 作る",
    "ヴァイオリン バイオリン",
    "ウェブプロキシサーバ ウェブプロキシサーバー",
    "colour color",
    "centre center",
    "organisation organization",
    "travelled traveled",
    "anaemia anemia",
    "grey gray",
    "e-mail email",
    "non-smoker nonsmoker",
]


@pytest.mark.parametrize("group", SPELLING_GROUPS)
def test_each_spelling_resolves_to_each_other(group):
    for word in group.split():
        variants = build_variants({word})
        assert {spelling: variants[spelling].word for spelling in group.split() if spelling != word} == {
            spelling: word for spelling in group.split() if spelling != word
        }


@pytest.mark.parametrize(
    "pair",
    [
        *(
            "未完 蜜柑",
            "未完 みかん",
            "橋 箸",
            "暑い 熱い",
            "書ける 書く",
            "佐藤 砂糖",
            "ルビ ルビー",
            "ビル ビール",
        ),
        *("four for", "timbre timber", "prise prize", "filled filed", "advize advise"),
    ],
)
def test_homophones_and_similar_spellings_are_not_variants(pair):
    first, second = pair.split()
    assert first not in build_variants({second})


def test_ambiguous_kana_spelling_is_not_resolved():
    assert build_variants({"橋"})["はし"].word == "橋"
    assert "はし" not in build_variants({"橋", "箸"})
    assert "橋" not in build_variants({"はし"})


def test_variants_do_not_depend_on_vocabulary_order():
    words = [word for group in SPELLING_GROUPS for word in group.split()]
    expected = build_variants(words)
    random.Random(0).shuffle(words)
    assert build_variants(words) == expected


@pytest.mark.parametrize("word", ["蜜柑", "子供", "作る", "美しい", "サーバー"])
def test_spellings_from_the_compiled_dictionary_share_a_lemma_in_mecab(word):
    tagger = mecab.load_tagger(r"%m\t%f[7]\n", unknown_format=r"\n", options="--all-morphs")
    lexeme = list_lexemes(word)[0]
    spellings = list_lexeme_spellings(lexeme)
    assert len(spellings) > 1
    for spelling in spellings:
        assert f"{spelling}\t{lexeme.lemma}" in tagger.parse(spelling).split("\n")


VOCABULARY = {
    *[
        "有機",
        "トマト",
        "地震",
        "被害",
        "口",
        "西",
        "元気",
        "よい",
        "走る",
        "隙間",
        "言う",
        "食べる",
        "存在",
        "竹刀",
        "語",
        "対応",
        "コス",
        "パ",
        "子供",
        "部屋",
        "使う",
        "憎い",
    ],
    *("red", "car", "cup", "tea", "good", "give", "take off", "smoker"),
}


def resolve_text(text):
    vocabulary = ProbedVocabulary(lambda words: [0 if word in VOCABULARY else -1 for word in words])
    return resolve_texts(vocabulary, [text]).get(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("有機トマト", {"有機": 1 / 3, "トマト": 2 / 3}),
        ("地震の被害", {"地震": 1 / 3, "被害": 2 / 3}),
        ("子ども部屋", {"子供": 1 / 3, "部屋": 2 / 3}),
        ("元気よく走った", {"元気": 1 / 4, "よい": 1 / 4, "走る": 1 / 2}),
        ("Red cars", {"red": 1 / 3, "car": 2 / 3}),
        ("a cup of tea", {"cup": 2 / 3, "tea": 1 / 3}),
        ("took off", {"take off": 1}),
    ],
)
def test_phrase_parts_and_weights(text, expected):
    resolution = resolve_text(text)
    assert resolution.step == "phrase" and dict(resolution.parts) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "口にした",
            "隙間なく",
            "言うまでもなく",
            "食べなかった",
            "食べません",
            "存在しない語",
            "非対応",
            "使いにくい",
        ),
        *(
            "コスパ",
            "無農薬トマト",
            "not good",
            "non-smoker",
            "give up",
            "red xyzzy",
            "of the",
            "",
            "地震" * 51,
        ),
    ],
)
def test_text_whose_meaning_would_change_is_unknown(text):
    assert resolve_text(text) is None
