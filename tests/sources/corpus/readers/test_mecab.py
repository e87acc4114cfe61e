"""The dialects of MeCab's output. The oracle for base forms is UniDic's `orthBase`."""

import fugashi
import pytest

from simstore.sources.corpus.readers.mecab import parse_morpheme
from tests.support.corpora import SAMPLE_DIRECTORY

TEXT = (
    "東京でレベルの高いパンをたべた。本をよんで手紙をかこう。ここにいれば、きっとあえる。"
    "彼が来たのでわたしもきた。うつくしかった花をみよう。よくかんがえて勉強しろ。信じない。およげばわかります。"
)


def test_lemma_only_layouts_give_the_base_form_as_written():
    tagger = fugashi.Tagger()
    unidic_lines = tagger.parse(TEXT).split("\n")[:-1]
    for word, unidic_line in zip(tagger(TEXT), unidic_lines, strict=True):
        sudachi_line = f"{word.surface}\t{','.join(word.feature[:6])}\t{word.feature.lemma}"
        for line in (unidic_line, unidic_line.rstrip("\t"), sudachi_line):
            assert parse_morpheme(line).word == word.feature.orthBase, line


@pytest.mark.parametrize(
    ("line", "word", "pos"),
    [
        (
            "静かな\t形容詞,*,ナ形容詞,ダ列基本連体形,静かだ,しずかな,代表表記:静かだ/しずかだ",
            "静か",
            "adjectival_noun",
        ),
        ("走った\t動詞,*,子音動詞ラ行,タ形,走る,はしった,*", "走る", "verb"),
        ("*\t特殊,記号,*,*,*,*,連語", "*", "symbol"),
        ("走っ\t動詞,自立,*,*,五段・ラ行,連用タ接続,走る", "走る", "verb"),
        ("走れ\t動詞,自立,*,*,五段・ラ行,命令ｅ,走る,ハシレ,ハシレ", "走る", "verb"),
        ('甲乙\t名詞,一般,*,*,*,*,"甲,乙",コウオツ,コーオツ', "甲,乙", "noun"),
        ("たべ\t動詞,一般,*,*,下一段-バ行,連用形-一般\t食べる\tたべる\tタベ\t0\t[]", "たべる", "verb"),
        ("zq\t名詞,普通名詞,一般,*,*,*\tzq\tzq\t\t-1\t[]\t(OOV)", "zq", "noun"),
        ("zq\tzq\tzq\tzq\tUNK\t\t\t", "zq", "noun"),
        ("\t\t空白,*,*,*,*,*\t\t", "", "symbol"),
    ],
)
def test_line_is_parsed_in_its_dialect(line, word, pos):
    term = parse_morpheme(line)
    assert (term.word, term.pos) == (word, pos)


@pytest.mark.parametrize(
    ("file_name", "dialect"),
    [
        ("cats.mecab", "ipadic"),
        ("cats.juman.mecab", "juman"),
        ("cats.unidic.mecab", "unidic"),
        ("cats.unidic.cabocha", "unidic"),
        ("cats.sudachi", "sudachi"),
    ],
)
def test_summary_names_the_dialect(store, file_name, dialect):
    assert store.ingest_corpus(SAMPLE_DIRECTORY / file_name).summary["dialect"] == dialect
