"""Dictionary forms and kana readings."""

import pytest

from simstore.text.forms import find_dictionary_forms, get_kana_reading


@pytest.mark.parametrize(
    ("word", "forms"),
    [
        ("悲しかった", ["悲しい"]),
        ("排除する", ["排除"]),
        ("排除された", ["排除する", "排除"]),
        ("食べていなかった", ["食べていない"]),
        ("静かな", ["静か"]),
        ("使いにくかった", ["使いにくい"]),
        ("国際空港", []),
        ("ぼでぃーがーと", []),
        ("mice", ["mouse"]),
        ("Mice", ["Mouse", "mouse"]),
        ("口にした", ["口にする"]),
        ("気になった", ["気になる"]),
        ("隙間なく", ["隙間ない"]),
        ("言うまでもなく", ["言うまでもない"]),
        ("手がない", []),
        ("おいしーー", ["おいしい"]),
        ("field mice", ["field mouse"]),
        ("news", []),
        ("", []),
    ],
)
def test_find_dictionary_forms_removes_inflections(word, forms):
    assert find_dictionary_forms(word) == forms


def test_find_dictionary_forms_returns_every_ambiguous_lemma():
    assert find_dictionary_forms("leaves")[:2] == ["leave", "leaf"]


def test_get_kana_reading_returns_hiragana():
    readings = [get_kana_reading(word) for word in ("東京", "ﾈｺ", "子供", "CPU", "")]
    assert readings == ["とうきょう", "ねこ", "こども", "cpu", ""]
