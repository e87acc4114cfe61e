"""The polarity of words."""

from simstore.text.negation import extract_polar_word_lists
from simstore.text.tokenizer import Tokenizer


def test_english_negation_applies_to_the_next_word_of_its_sentence():
    texts = ["Cats don't swim.", "Cats never swim", "It is not. Cats swim.", "never"]
    assert extract_polar_word_lists(Tokenizer("english"), texts) == [
        [("cat", False), ("swim", True)],
        [("cat", False), ("swim", True)],
        [("cat", False), ("swim", False)],
        [("never", False)],
    ]


def test_japanese_negation_applies_to_the_previous_word_of_its_text():
    assert extract_polar_word_lists(Tokenizer("japanese"), ["ない", "猫は泳がない", "猫", "ない"]) == [
        [],
        [("猫", False), ("泳ぐ", True)],
        [("猫", False)],
        [],
    ]
