"""Words in context, on model-written texts whose expected rows are written out."""

import pytest

from simstore import SimstoreError, Store
from simstore.apps.texts.concordance import find_concordance
from simstore.apps.texts.spans import locate_tokens
from simstore.sources.documents.ingest import ingest_documents
from tests.support.corpora import write_text_file
from tests.support.database import get_database

TEXTS = """id,title,text
007,猫の話,猫が魚を食べた。犬も猫を見た。
b,,ﾊﾞｽと　ＣＰＵ。子供が食べる
c,,犬が走った。それから長い時間が過ぎて猫が来た。
"""


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    directory = tmp_path_factory.mktemp("concordance")
    database = get_database(Store(directory / "store"))
    ingest_documents(database, write_text_file(directory / "notes.csv", TEXTS), workers=1)
    return database


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (
            ["猫"],
            [("007", "", "猫", "の話 "), ("007", "の話 ", "猫", "が魚を"), ("007", "。犬も", "猫", "を見た")],
        ),
        (["食べました"], [("007", "が魚を", "食べ", "た。犬"), ("b", "子供が", "食べる", "")]),
        (["バス"], [("b", "", "ﾊﾞｽ", "と　Ｃ")]),
        (["cpu"], [("b", "ｽと　", "ＣＰＵ", "。子供")]),
        (["も"], [("007", "た。犬", "も", "猫を見")]),
        (["魚を食べる"], [("007", " 猫が", "魚を食べ", "た。犬")]),
        (["象"], []),
        (["魚", "魚"], []),
        (
            ["猫", "犬"],
            [("007", "べた。", "犬", "も", "猫", "を見た"), ("c", "", "犬", "が走っ…過ぎて", "猫", "が来た")],
        ),
    ],
)
def test_rows_quote_the_original_text(database, words, expected):
    assert find_concordance(database, *words, documents="notes", k=3, width=3).values == expected


def test_blank_word_is_rejected(database):
    with pytest.raises(SimstoreError, match="no tokens"):
        find_concordance(database, " ", documents="notes")


def test_token_offsets_skip_a_removed_address():
    text = "See https://example.com/cat for my cat"
    assert locate_tokens(text, ["See", "for", "my", "cat"]) == [(0, 3), (28, 31), (32, 34), (35, 38)]
