"""The rule writers follow each engine's syntax."""

import json

from simstore.apps.export.rules import WeightedPair, write_rules

PAIRS = [
    WeightedPair("c#", 'c "sharp"'),
    WeightedPair("c#", "a*b\\"),
    WeightedPair("重文", "1,000 =>\n2"),
]
SOLR_RULES = ['c# => c#, c "sharp", a*b\\\\', "重文 => 重文, 1\\,000 \\=> 2"]


def render_rules(tmp_path, pairs, format):
    write_rules(pairs, format, tmp_path / "rules")
    return (tmp_path / "rules").read_text("utf-8")


def test_solr_escapes_its_syntax_and_appends_boosts(tmp_path):
    assert render_rules(tmp_path, PAIRS, "solr").splitlines() == SOLR_RULES
    assert render_rules(tmp_path, [WeightedPair("tv", "tv set", 0.876)], "solr") == "tv => tv, tv set|0.88\n"


def test_elasticsearch_body_has_solr_rules_with_stable_ids(tmp_path):
    rules = json.loads(render_rules(tmp_path, PAIRS, "elasticsearch"))["synonyms_set"]
    assert [rule["synonyms"] for rule in rules] == SOLR_RULES
    assert rules[0]["id"] != rules[1]["id"]
    assert json.loads(render_rules(tmp_path, PAIRS[2:], "elasticsearch")) == {"synonyms_set": rules[1:]}
    assert json.loads(render_rules(tmp_path, [], "elasticsearch")) == {"synonyms_set": []}


def test_elasticsearch_warns_beyond_the_size_of_a_set(tmp_path, caplog):
    render_rules(tmp_path, [WeightedPair(f"w{number}", "x") for number in range(10_001)], "elasticsearch")
    assert "10,001 rules" in caplog.text


def test_querqy_escapes_its_syntax_and_omits_what_it_cannot_express(tmp_path, caplog):
    pairs = [*PAIRS, WeightedPair("title:x", "y"), WeightedPair("y", "$1"), WeightedPair("tv", "tv set", 0.5)]
    assert render_rules(tmp_path, pairs, "querqy") == (
        'c\\# =>\n  SYNONYM: c \\"sharp\\"\n  SYNONYM: a\\*b\\\\\n\ntv =>\n  SYNONYM(0.50): tv set\n\n'
    )
    assert "title:x" in caplog.text
