"""Convert tagged Japanese morphemes to terms, and merge the morphemes that form one word."""

import re
from functools import cache
from itertools import pairwise

import numpy as np

from simstore.text import mecab
from simstore.text.normalization import fold_text
from simstore.text.tokens import (
    TEXT_END_TERM,
    Term,
    TokenRole,
    TokenStream,
    shift_from_next,
    shift_from_previous,
)

type _WordClass = tuple[str, int]  # A part of speech and its `TokenRole` flags.

# Space-separated tag prefixes of UniDic, IPADIC and JUMAN. The longest matching prefix applies.
_TAGS_BY_CLASS: dict[_WordClass, str] = {
    ("noun", TokenRole.NOUN): "名詞 未知語 未定義語",
    ("proper_noun", TokenRole.NOUN): "名詞,固有名詞 名詞,人名 名詞,地名 名詞,組織名",
    ("pronoun", TokenRole.PRONOUN): "代名詞 名詞,代名詞 指示詞,名詞形態指示詞",
    ("number", TokenRole.NUMBER): "名詞,数詞 名詞,数",
    ("verb", TokenRole.VERB): "動詞",
    ("adjective", TokenRole.ADJECTIVE): "形容詞",
    ("adjectival_noun", TokenRole.ADJECTIVAL_NOUN): "形状詞 名詞,形容動詞語幹",
    ("adverb", 0): "副詞",
    ("other", 0): "連体詞 接続詞 感動詞 指示詞",
    ("particle", TokenRole.FUNCTION_WORD): "助詞",
    ("particle", TokenRole.FUNCTION_WORD | TokenRole.CASE_PARTICLE): "助詞,格助詞",
    (
        "auxiliary",
        TokenRole.FUNCTION_WORD,
    ): "助動詞 判定詞 形状詞,助動詞語幹 名詞,助動詞語幹 名詞,特殊 動詞,接尾 "
    "動詞,非自立 形容詞,非自立 接尾辞,動詞性接尾辞 接尾辞,形容詞性述語接尾辞 名詞,接尾,助動詞語幹",
    ("formal_noun", TokenRole.PRONOUN): "名詞,非自立 名詞,形式名詞 名詞,副詞的名詞",
    ("prefix", TokenRole.AFFIX): "接頭辞 接頭詞",
    ("suffix", TokenRole.AFFIX): "接尾辞 名詞,接尾 形容詞,接尾",
    (
        "suffix",
        TokenRole.AFFIX | TokenRole.DERIVATIONAL_SUFFIX,
    ): "接尾辞,名詞的,一般 接尾辞,名詞的,サ変可能 接尾辞,形状詞的 "
    "名詞,接尾,一般 名詞,接尾,サ変接続 名詞,接尾,形容動詞語幹 名詞,接尾,地域 接尾辞,名詞性名詞接尾辞 "
    "接尾辞,形容詞性名詞接尾辞",
    ("symbol", 0): "補助記号 記号 特殊 空白",
}
_CLASS_BY_TAG = {tag: word_class for word_class, tags in _TAGS_BY_CLASS.items() for tag in tags.split()}
_ROLES_BY_POS: dict[str | None, int] = dict(reversed(_TAGS_BY_CLASS.keys()))  # The first class of each.
_INFLECTED_TAGS = ("動詞", "形容詞", "助動詞", "接尾辞,形容詞的", "接尾辞,動詞的")

_WORDS_BY_ROLE = {
    TokenRole.SENTENCE_END: "。 . ! ?",
    TokenRole.CODE_SEPARATOR: "- _ . & '",
    TokenRole.CODE_SUFFIX: "+ #",
    TokenRole.DIFFICULTY_SUFFIX: "にくい 難い がたい づらい 辛い やすい 易い",
    TokenRole.LIGHT_VERB: "する 為る できる 出来る",
}
_ROLES_BY_WORD = {
    word: sum(role for role, role_words in _WORDS_BY_ROLE.items() if word in role_words.split())
    for words in _WORDS_BY_ROLE.values()
    for word in words.split()
}
_NEGATIVE_PREFIXES = frozenset("不非無未反")
# Honorific, plural, locative and temporal suffixes, which do not change the meaning of their stem.
_NEUTRAL_SUFFIX = re.compile(
    "さん|さま|様|君|くん|ちゃん|氏|殿|公|たち|達|ら|等|ども|共|方|がた|ごと|毎|中|内|上|下|間|後|前|時|頃|ごろ|目|用|"
    "さ|そう|ずつ|以来|以降|向け|付き|済み|だらけ"
)
_KATAKANA = re.compile("[ァ-ヺー]+")
_MAX_FRAGMENT_LENGTH = 2
# Particles and auxiliaries that inflect a word or attach it to the sentence, and are never part of it.
_GRAMMATICAL_ENDINGS = frozenset({*"にでのとをがへはもてだた", "から", "れる", "られる", "せる", "させる"})
_HIRAGANA = re.compile("[ぁ-ゖー]+")


def parse_mecab_line(line: str) -> Term:
    """Convert one output line of `mecab.parse_texts` to a term."""
    if line == mecab.END_OF_TEXT:
        return TEXT_END_TERM
    padded_surface, _, context_id = line.rpartition("\t")
    surface, tag = padded_surface.lstrip(" "), mecab.get_tag(context_id)
    base_form = mecab.find_base_form(surface, context_id) if tag.startswith(_INFLECTED_TAGS) else surface
    roles = TokenRole.AFTER_SPACE if surface != padded_surface else 0
    return make_tagged_term(surface, base_form, tag, roles)._replace(context_id=context_id)


def make_tagged_term(surface: str, base_form: str, tag: str, roles: int = 0) -> Term:
    """Return the term for a morpheme, with `roles` added to the roles that its tag and word imply.

    `tag` is a comma-separated UniDic, IPADIC or JUMAN tag. `base_form` may be "" or "*" for an unknown word.
    """
    word = fold_text(surface if base_form in ("", "*") else base_form).strip()
    pos, tag_roles = _classify_tag(tag)
    # Analyzers mistag unknown words: `,` as a noun, and 𠮷 or 한국어 as a symbol.
    if not any(map(str.isalnum, word)) or word == "ー":
        pos, tag_roles = "symbol", 0
    elif word.isdecimal():
        pos, tag_roles = "number", TokenRole.NUMBER
    elif pos == "symbol" and not _HIRAGANA.fullmatch(word):
        pos, tag_roles = "noun", TokenRole.NOUN
    if (
        tag_roles & TokenRole.DERIVATIONAL_SUFFIX and roles & TokenRole.AFTER_SPACE
    ):  # In 猫 犬, MeCab tags 犬 as a suffix.
        pos, tag_roles = "noun", TokenRole.NOUN
    roles |= tag_roles | _ROLES_BY_WORD.get(word, 0)
    if word.isascii() and word.isalnum():
        roles |= TokenRole.ALPHANUMERIC
    if _KATAKANA.fullmatch(word) and (tag_roles & (TokenRole.NOUN | TokenRole.AFFIX) or word == "ー"):
        roles |= TokenRole.KATAKANA | (TokenRole.FRAGMENT if len(word) <= _MAX_FRAGMENT_LENGTH else 0)
    if pos == "prefix" and word in _NEGATIVE_PREFIXES:
        roles |= TokenRole.NEGATIVE_PREFIX
    if roles & TokenRole.DERIVATIONAL_SUFFIX and _NEUTRAL_SUFFIX.fullmatch(word):
        roles &= ~TokenRole.DERIVATIONAL_SUFFIX
    if word == "の":  # UniDic tags it as a case particle, but it links two nouns.
        roles &= ~TokenRole.CASE_PARTICLE
    if pos in ("adjective", "verb", "noun") and word in ("難い", "辛い", "易い"):  # Not used as a suffix.
        roles &= ~TokenRole.DIFFICULTY_SUFFIX
    return Term(surface, word, pos, roles)


def is_tag(tag: str) -> bool:
    """Return whether the first field of `tag` is a UniDic, IPADIC or JUMAN part of speech."""
    return tag.partition(",")[0] in _CLASS_BY_TAG


def merge_affixes(stream: TokenStream) -> TokenStream:
    """Merge each product code, each split loanword, and each stem with its affixes, into one token."""
    has_role = stream.has_role
    is_adjacent = ~has_role(TokenRole.AFTER_SPACE)

    is_alphanumeric = has_role(TokenRole.ALPHANUMERIC)
    precedes_alphanumeric = shift_from_next(is_alphanumeric & is_adjacent)
    is_separator = (
        has_role(TokenRole.CODE_SEPARATOR) & shift_from_previous(is_alphanumeric) & precedes_alphanumeric
    )
    is_code_suffix = has_role(TokenRole.CODE_SUFFIX) & ~precedes_alphanumeric & is_adjacent
    is_code_suffix &= shift_from_previous(is_alphanumeric & ~has_role(TokenRole.NUMBER))
    continues_code = (
        is_alphanumeric & shift_from_previous(is_alphanumeric | (is_separator & is_adjacent))
        | is_separator
        | is_code_suffix
        | has_role(TokenRole.CODE_SUFFIX) & shift_from_previous(is_code_suffix)
    )

    is_stem = has_role(TokenRole.NOUN | TokenRole.ADJECTIVAL_NOUN)
    is_negated = is_stem & shift_from_previous(has_role(TokenRole.NEGATIVE_PREFIX))
    is_verb_suffix = has_role(TokenRole.DIFFICULTY_SUFFIX) & shift_from_previous(has_role(TokenRole.VERB))
    # A lexicon word takes no suffix: if the lexicon has 宗教, the merged 宗教的 would have no entry.
    is_derivation = has_role(TokenRole.DERIVATIONAL_SUFFIX) & shift_from_previous(
        is_stem & ~has_role(TokenRole.IN_LEXICON)
    )
    is_derivation |= has_role(TokenRole.DERIVATIONAL_SUFFIX) & shift_from_previous(is_derivation)

    # UniDic lacks many loanwords, and MeCab spells them with short entries: コス + パ. Two longer nouns stay
    # apart, as do two lexicon words unless both are short.
    is_katakana, is_fragment, in_lexicon = map(
        has_role, (TokenRole.KATAKANA, TokenRole.FRAGMENT, TokenRole.IN_LEXICON)
    )
    follows_fragment = shift_from_previous(is_fragment)
    is_compound = in_lexicon & shift_from_previous(in_lexicon) & ~(is_fragment & follows_fragment)
    continues_loanword = is_katakana & shift_from_previous(is_katakana)
    continues_loanword &= (is_fragment | follows_fragment) & ~is_compound

    joins_previous = continues_code | continues_loanword | is_negated | is_verb_suffix | is_derivation
    joins_previous &= is_adjacent
    joins_next = shift_from_next(joins_previous)
    starts = np.flatnonzero(~joins_previous & joins_next)
    stops = np.flatnonzero(joins_previous & ~joins_next) + 1
    part_ids = stream.ids[joins_previous | joins_next].tolist()
    offsets = [0, *np.cumsum(stops - starts).tolist()]
    spans = [tuple(part_ids[start:stop]) for start, stop in pairwise(offsets)]
    return stream.merge_spans(starts, stops, stream.vocabulary.encode_spans(spans, _make_affixed_term))


def make_lexicon_term(parts: list[Term], surface: str, word: str) -> Term | None:
    """Return the term for morphemes that spell the lexicon entry `word`.

    Return None for a coincidental match of function words, such as し + た for the entry した, and for a
    word with its ending, such as 中央 + に for the adverb 中央に.
    """
    first, last = parts[0], parts[-1]
    if (
        last.roles & TokenRole.FUNCTION_WORD
        and last.word in _GRAMMATICAL_ENDINGS
        and not _HIRAGANA.fullmatch(word)
    ):
        return None
    is_grammatical = len(word) < 5 and any(
        part.roles & (TokenRole.FUNCTION_WORD | TokenRole.LIGHT_VERB) for part in parts
    )
    if is_grammatical and (first.roles & TokenRole.FUNCTION_WORD or _HIRAGANA.fullmatch(word)):
        return None
    pos: str | None
    if last.roles & TokenRole.DIFFICULTY_SUFFIX:
        pos = "adjective"
    elif last.roles & (TokenRole.VERB | TokenRole.ADJECTIVE) and word.endswith(last.word):
        pos = last.pos
    elif last.roles & TokenRole.FUNCTION_WORD and first.roles & (
        TokenRole.VERB | TokenRole.ADJECTIVE | TokenRole.ADJECTIVAL_NOUN
    ):
        pos = first.pos
    else:
        pos = "adjectival_noun" if last.word == "的" else "noun"
    return _make_merged_term(parts, surface, word, pos)


def _make_affixed_term(parts: list[Term]) -> Term:
    last = parts[-1]
    stem = "".join(part.surface for part in parts[:-1])
    # Other suffixes keep their surface, because JUMAN gives 的 the base form 的だ.
    word = fold_text(stem + (last.word if last.roles & TokenRole.DIFFICULTY_SUFFIX else last.surface))
    if last.roles & TokenRole.DIFFICULTY_SUFFIX:
        pos = "adjective"
    elif all(part.roles & (TokenRole.NUMBER | TokenRole.CODE_SEPARATOR) for part in parts):
        pos = "number"
    elif last.roles & TokenRole.ADJECTIVAL_NOUN or word.endswith("的"):
        pos = "adjectival_noun"
    else:
        pos = "proper_noun" if parts[0].pos == "proper_noun" else "noun"
    return _make_merged_term(parts, stem + last.surface, word, pos)


def _make_merged_term(parts: list[Term], surface: str, word: str, pos: str | None) -> Term:
    return Term(surface, word, pos, _ROLES_BY_POS[pos] | parts[0].roles & TokenRole.AFTER_SPACE)


@cache
def _classify_tag(tag: str) -> _WordClass:
    while tag and tag not in _CLASS_BY_TAG:
        tag = tag.rpartition(",")[0]
    return _CLASS_BY_TAG.get(tag, ("other", 0))
