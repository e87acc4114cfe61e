"""A small model-written dictionary in each native format, as a mapping from file name to content."""

import json

from tests.support.file_variants import write_file


def _to_json(value):
    return json.dumps(value, ensure_ascii=False)


def _make_node(content_type, content, tag="div"):
    return {"tag": tag, "data": {"content": content_type}, "content": content}


WORDNET = {
    "data.noun": """\
  1 A licence, indented.
00000010 05 n 02 Cat 0 house_cat 0 002 @ 00000020 n 0000 + 00000010 v 0101 | a small furry pet; "cats nap"
00000020 05 n 01 pet 0 001 ~ 00000010 n 0000 | an animal kept at home
00000030 06 n 01 cat 1 000 | a tractor that moves slowly
""",
    "data.verb": "00000010 35 v 01 move 0 000 01 + 02 00 | change place\n",
    "data.adj": """\
00000010 00 a 01 hairy(a) 1 001 & 00000020 a 0000 | having hair
00000020 00 s 01 furry(p) 0 001 & 00000010 a 0000 | covered with fur
""",
    "data.adv": "00000010 02 r 01 slowly 0 000 | without speed\n",
    "index.noun": "cat n 2 1 @ 2 1 00000030 00000010\n",
    "cntlist.rev": "cat%1:05:00:: 2 18\nfurry%5:00:00:hairy(a):01 1 3\n",
    "noun.exc": "mice mouse\n",
}

LMF = {
    "wn.xml": """\
<?xml version="1.0" encoding="UTF-8"?>
<LexicalResource>
  <Lexicon id="en" language="en">
    <LexicalEntry id="e1"><Lemma writtenForm="cat" partOfSpeech="n"/>
      <Sense id="cat-1" synset="s1"><Count>3</Count><SenseRelation relType="antonym" target="pet-1"/></Sense>
    </LexicalEntry>
    <LexicalEntry id="e2"><Lemma writtenForm="pet" partOfSpeech="n"/><Sense id="pet-1" synset="s2"/>
    </LexicalEntry>
    <Synset id="s1" partOfSpeech="n"><Definition>a small pet</Definition><Example>my cat</Example>
      <SynsetRelation relType="hypernym" target="s2"/></Synset>
    <Synset id="s2" partOfSpeech="n"><Definition>a tame &amp; loved animal</Definition></Synset>
  </Lexicon>
  <Lexicon id="ja" language="ja">
    <LexicalEntry id="e3"><Lemma writtenForm="猫" partOfSpeech="n"/><Sense id="j1" synset="s3"/>
    </LexicalEntry>
    <Synset id="s3"><Definition gloss="小さい動物"/></Synset>
  </Lexicon>
</LexicalResource>
"""
}

OMW = {
    "wn-data-jpn.tab": """\
# Wordnet\tjpn
00000010-n\teng:def\t0\ta small pet
00000010-n\tjpn:def\t0\t小さい動物
00000010-n\tjpn:def\t1\t鼠を捕る
00000010-n\tjpn:exe\t0\t猫が寝る
00000010-n\tjpn:lemma\t猫
00000020-v\tjpn:lemma\t発泡+する
00000020-v\tjpn:def\t0\t泡を出す
00000030-n\tjpn:lemma\t犬
"""
}

WNJPN = {
    "wnjpn-ok.tab": "00000010-n\t猫\thand\n",
    "wnjpn-def.tab": "00000010-n\t0 \ta small pet\t小さい動物\n",
}

KAIKKI = {
    "words.jsonl": "\n".join(
        _to_json({"word": word, "pos": pos, "lang_code": language, "senses": senses})
        for word, pos, language, senses in [
            (
                "ねこ",
                "noun",
                "ja",
                [{"glosses": ["小さい動物。"]}, {"glosses": ["小さい動物。", "その毛皮。"]}],
            ),
            ("猫", "character", "ja", [{"glosses": ["ねこの漢字表記。"], "form_of": [{"word": "ねこ"}]}]),
            ("ネコ", "noun", "ja", [{"glosses": ["ねこの別表記。"], "alt_of": [{"word": "ねこ"}]}]),
            ("寝た", "verb", "ja", [{"glosses": ["寝るの過去形。"], "form_of": [{"word": "寝る"}]}]),
            ("寝る", "verb", "ja", [{"tags": ["no-gloss"]}]),
            ("cat", "noun", "en", [{"glosses": ["猫。"]}]),
        ]
    )
}

_RUBY_NODE = {"tag": "ruby", "content": ["動物", {"tag": "rt", "content": "どうぶつ"}]}
_SENSE_NODES = [
    {
        "tag": "li",
        "content": [
            _make_node("tags", "古風"),
            "小さい",
            _RUBY_NODE,
            _make_node("example-sentence", "猫が寝る"),
        ],
    },
    {"tag": "li", "content": "三味線"},
]
_STRUCTURED_CONTENT = [_make_node("glosses", _SENSE_NODES, "ol"), _make_node("backlink", "Wiktionary")]
YOMITAN = {
    "index.json": _to_json({"title": "見本", "format": 3}),
    "tag_bank_1.json": _to_json([["名", "partOfSpeech", 0, "名詞", 0]]),
    "term_bank_1.json": _to_json(
        [
            [
                "猫",
                "ねこ",
                "名",
                "",
                0,
                [{"type": "structured-content", "content": _STRUCTURED_CONTENT}],
                0,
                "",
            ],
            [
                "犬",
                "いぬ",
                None,
                "",
                0,
                ["いぬ【犬】\n吠える動物", {"type": "text", "text": "回し者"}],
                1,
                "",
            ],
            ["寝た", "", "", "", 0, [["寝る", ["past"]]], 2, ""],
        ]
    ),
}

SAMPLES = {"wordnet": WORDNET, "lmf": LMF, "omw": OMW, "wnjpn": WNJPN, "kaikki": KAIKKI, "yomitan": YOMITAN}


def write_sample_files(directory, files):
    """Write each file of a sample into `directory`, and return `directory`."""
    for name, content in files.items():
        write_file(directory, name, content)
    return directory
