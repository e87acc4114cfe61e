"""Tokenizers, lexicon matching and tokenizer detection."""

import json
import pickle

import fugashi
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simstore.errors import SimstoreError
from simstore.text.normalization import normalize_word
from simstore.text.tokenizer import Token, Tokenizer, detect_tokenizer
from simstore.text.tokens import TokenRole

JAPANESE, ENGLISH, WHITESPACE = map(Tokenizer, ("japanese", "english", "whitespace"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("パンを買って帰る", "パン 買う 帰る"),
        ("私は東京でzxqvを見た", "私 東京 zxqv 見る"),
        ("ﾊﾟﾝとパンとＤＮＡとDNA", "パン パン dna dna"),
        ("猫\0犬", "猫 犬"),
        ("猫 犬\n鳥\ud800魚", "猫 犬 鳥 魚"),
        ("これは本を読むことについてのものです", "本 読む"),
        ("不親切で非対応だし使いにくかった", "不親切 非対応 使いにくい"),
        ("研究者が可能性を具体的に話す", "研究者 可能性 具体的 話す"),
        ("田中さんと子供たち", "田中 子供"),
        ("WH-1000XM5とC++とice creamが3.14", "wh-1000xm5 c++ ice cream"),
        ("、。！😀", ""),
    ],
)
def test_japanese_tokenizer_extracts_normalized_base_forms(text, words):
    assert JAPANESE.extract_words(text) == words.split()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("コ―ヒ―とメ－ルとｹ-ｷ", "コーヒー メール ケーキ"),
        ("ロシア―日本、アメリカ-メキシコ", "ロシア 日本 アメリカ メキシコ"),
        ("住⺠と神⼾の学\u200b校と辻\U000e0100とハ゜ン", "住民 神戸 学校 辻 パン"),
        ("①国②家❸猫", "国 家 猫"),
        ("歌詞にdon't、曲名にI’m", "歌詞 don't 曲名 i'm"),
        ("資料はhttps://example.com/zq/page?ref=topとzq@example.jpを見る", "資料 見る"),
        ("かゝしを見る。すゞめの声", "かかし 見る すずめ 声"),
        ("おいしーー。すごーーい。楽し〜い。らーめん", "おいしい すごい 楽しい らーめん"),
        ("ログインとコスパとサブスクとコーヒーカップ", "ログイン コスパ サブスク コーヒー カップ"),
        ("道からそれるまたは止まる", "道 それる 止まる"),
    ],
)
def test_japanese_tokenizer_repairs_spellings(text, words):
    assert JAPANESE.extract_words(text) == words.split()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("thinking, playing, thanked, fixed, singing, hoping", "think play thank fix sing hope"),
        ("eyes, wives, preferred, skies, greed, shoguns", "eye wife prefer sky greed shogun"),
        ("An LED on Mars in the 1990s", "led mars 1990s"),
        ("Mars is red. Cats like Windows, CDs and Americans.", "mars red cat like windows cd american"),
        ("The US and the WHO fund IT.", "us who fund it"),
        ("THE CATS ARE EATING IT, and I do NOT mind", "cat eat mind"),
        ("infor\xadmation, don´t, well\u2011known", "information well-known"),
        ("Gadget™ prices¹ in km²", "gadget price 1 km2"),
        ("Read https://example.com/zq/page?ref=top, www.example.org or zq@example.com.", "read"),
    ],
)
def test_english_tokenizer_keeps_real_words_names_and_numbers(text, words):
    assert ENGLISH.extract_words(text) == words.split()


@pytest.mark.parametrize(
    ("tokenizer", "text", "sentence_count"),
    [
        (ENGLISH, "Farmers read Fig. 2 about wheat.", 1),
        (ENGLISH, "Lee et al. cite No. 5, pp. 3 and Acme Inc. in Jan. 2020.", 1),
        (ENGLISH, "She ate a fig. He said no. See www.example.org/a. Go.", 4),
        (JAPANESE, "結果をFig. 2に示す。", 1),
    ],
)
def test_abbreviation_does_not_end_a_sentence(tokenizer, text, sentence_count):
    roles = tokenizer.tokenize_texts([text]).has_role(TokenRole.SENTENCE_END)
    assert roles[:-1].sum() == sentence_count


def test_lexicon_entry_does_not_absorb_a_particle():
    tokenizer = Tokenizer("japanese", lexicon=frozenset({"中央に", "手で", "使われる", "男の子"}))
    assert tokenizer.extract_words("中央に来た男の子の手で使われる") == [
        "中央",
        "来る",
        "男の子",
        "手",
        "使う",
    ]


def test_keep_case_preserves_case_and_still_matches_stopwords_and_lexicon():
    tokenizer = Tokenizer("english", lexicon=frozenset({"New York"}), keep_case=True)
    assert tokenizer.extract_words("The apples of Apple in New York") == ["apple", "Apple", "New York"]
    assert Tokenizer("japanese", keep_case=True).extract_words("ＤＮＡとiPhone") == ["DNA", "iPhone"]


def test_pos_filter_selects_parts_of_speech():
    text = "京都の猫がとても速く走ること。"
    assert Tokenizer("japanese", "noun").extract_words(text) == ["猫"]
    assert Tokenizer("japanese", "content").extract_words(text) == ["京都", "猫", "速い", "走る"]
    expected_words = ["京都", "の", "猫", "が", "とても", "速い", "走る", "こと"]
    assert Tokenizer("japanese", "all").extract_words(text) == expected_words


def test_custom_stopwords_replace_the_built_in_list():
    tokenizer = Tokenizer("japanese", stopwords=frozenset({"猫"}))
    assert tokenizer.extract_words("猫がすること") == ["する", "こと"]
    assert Tokenizer("english", stopwords=frozenset({"cat"})).extract_words("the cats ran") == ["the", "run"]


def test_tokenize_text_includes_filtered_tokens():
    assert JAPANESE.tokenize_text("猫が走った") == [
        Token("猫", "猫", "noun", True),
        Token("が", "が", "particle", False),
        Token("走っ", "走る", "verb", True),
        Token("た", "た", "auxiliary", False),
    ]


def test_base_forms_match_fugashi_orth_base():
    text = (
        "行った道を戻り、書かせた手紙を読めば悲しくて泣いたが、よく眠れたので良かろう。射た矢が的を得なかった"
    )
    expected = [node.feature.orthBase for node in fugashi.Tagger()(text)]
    assert [token.word for token in JAPANESE.tokenize_text(text)] == expected


@pytest.mark.parametrize(
    ("name", "lexicon", "text", "words"),
    [
        ("japanese", "関西国際,関西国際空港,国際空港", "関西国際空港の国際空港", "関西国際空港,国際空港"),
        ("japanese", "関西国際,国際空港", "関西国際空港", "関西国際,空港"),
        ("japanese", "読み始める,男の子", "男の子が読み始めた", "男の子,読み始める"),
        ("japanese", "した", "勉強した", "勉強"),
        ("japanese", "宗教", "宗教的な話", "宗教,話"),
        ("japanese", "new york", "New Yorkへ", "new york"),
        ("english", "ice cream,bird of prey", "Ice creams for a bird of prey", "ice cream,bird of prey"),
        ("english", "the city,painting", "painting the city", "painting,city"),
        ("english", "ice cream", "ice. Cream", "ice,cream"),
        ("whitespace", "a b,a b c", "a b c a b a", "a b c,a b,a"),
    ],
)
def test_lexicon_merges_the_leftmost_longest_match(name, lexicon, text, words):
    assert Tokenizer(name, lexicon=frozenset(lexicon.split(","))).extract_words(text) == words.split(",")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from("abc"), max_size=8), max_size=4),
    st.frozensets(st.lists(st.sampled_from("abc"), min_size=2, max_size=4).map(" ".join), max_size=6),
)
def test_lexicon_merging_matches_a_reference_greedy_search(texts, lexicon):
    def merge_greedily(tokens):
        if not tokens:
            return []
        size = max(
            length
            for length in range(1, len(tokens) + 1)
            if length == 1 or " ".join(tokens[:length]) in lexicon
        )
        return [" ".join(tokens[:size]), *merge_greedily(tokens[size:])]

    tokenizer = Tokenizer("whitespace", lexicon=lexicon)
    assert tokenizer.extract_word_lists(map(" ".join, texts)) == list(map(merge_greedily, texts))


def test_english_tokenizer_extracts_lemmas_and_keeps_abbreviations():
    text = "Mr. Smith’s mice weren't eating the well-known U.S. cheeses, e.g. WH-1000XM5 at 3.14; NULL"
    expected = "mr smith mouse eat well-known u.s. cheese wh-1000xm5 3.14 null"
    assert ENGLISH.extract_words(text) == expected.split()


def test_whitespace_tokenizer_only_splits_and_normalizes():
    assert WHITESPACE.extract_words("The mice , ﾊﾟﾝ　を\tNaN") == ["the", "mice", ",", "パン", "を", "nan"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text(max_size=30) | st.text("猫が不的にくいaZ1-+. \n\0\t゙ｶﾞ゛EOS", max_size=30), max_size=4))
def test_batch_output_is_normalized_and_matches_single_text_output(texts):
    for tokenizer in (JAPANESE, ENGLISH, WHITESPACE):
        batch = tokenizer.extract_word_lists(texts)
        assert batch == [tokenizer.extract_words(text) for text in texts]
        assert all(word and word == normalize_word(word) for words in batch for word in words)


def test_tokenizer_round_trips_through_pickle_and_settings():
    tokenizer = Tokenizer("japanese", "noun", frozenset({"猫"}), frozenset({"国際空港"}))
    assert tokenizer.extract_words("国際空港の猫が走る") == ["国際空港"]
    settings_json = json.loads(json.dumps(tokenizer.to_settings()))
    assert set(settings_json["versions"]) == {"fugashi", "unidic-lite"}
    for copy in (pickle.loads(pickle.dumps(tokenizer)), Tokenizer.from_settings(settings_json, ["国際空港"])):
        assert copy.extract_words("国際空港の猫が走る") == ["国際空港"]


def test_unknown_option_errors_list_the_choices():
    with pytest.raises(SimstoreError, match="Did you mean 'japanese'"):
        Tokenizer("japanes")
    with pytest.raises(SimstoreError, match=r"Unknown `pos` 'verbs'\. Choose from: noun, content, all"):
        Tokenizer("japanese", "verbs")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("猫が走る。", "japanese"),
        ("Pythonで NumPy を使って配列を計算する。", "japanese"),
        ("猫 が 魚 を 食べる 。", "whitespace"),
        ("The word 京都 means the capital city, as every guidebook says.", "english"),
        ("кошка ест рыбу", "whitespace"),
    ],
)
def test_detect_tokenizer_uses_script_and_spacing(text, name):
    assert detect_tokenizer(["", text]) == name


def test_large_batch_output_matches_single_text_output():
    tokenizer, texts = Tokenizer("japanese"), ["猫がパンを食べた。", "", "WH-1000XM5 は使いにくい"]
    assert (
        tokenizer.extract_word_lists(texts * 6000) == [tokenizer.extract_words(text) for text in texts] * 6000
    )
