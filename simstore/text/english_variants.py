"""Rules for other spellings of an English word. The word lists are model-written."""

import re
import unicodedata
from collections.abc import Iterator

from simstore.text import english

# Stems are listed, because a general rule would pair four with for, and timbre with timber.
_OUR_STEMS = (
    "arb|ard|arm|behavi|cand|clam|col|demean|endeav|fav|ferv|flav|harb|hon|hum|lab|neighb|od|parl|ranc|rig|"
    "rum|savi|sav|splend|succ|tum|val|vap|vig"
)
_RE_STEMS = "calib|cent|fib|lit|lust|meag|(?:kilo|centi|milli|nano)?met|mit|och|sab|scept|somb|spect|theat"
_DOUBLED_L_STEMS = (
    "bevel|cancel|channel|counsel|dial|duel|equal|fuel|jewel|label|level|marvel|model|panel|pedal|quarrel|"
    "rival|signal|total|travel|tunnel"
)
_ISE_EXCEPTIONS = "(?!.*(?:vis|cis|wis|pris|mis|[aeou]is|rtis|chis|ndis|spis|nris|stis)e?(?:[sd]|ing|ers?)?$)"
_ISE_ENDINGS = "(?:e[sd]?|ers?|ing|able|ations?|ational)$"
# (the pattern before, the British letters, the American letters, the pattern after)
_REGIONAL_RULES = (
    (f"(?:{_OUR_STEMS})", "our", "or", "(?:s|e[dr]s?|ing|y|ful|less|abl[ey]|ites?|al|hoods?|ly|ism)?$"),
    (f"(?:{_RE_STEMS})", "re", "er", "s?$"),
    (f"(?:{_DOUBLED_L_STEMS})", "l", "", "(?:ed|ing|ers?|ors?|ous)$"),
    (f"{_ISE_EXCEPTIONS}[a-z]{{3,}}i", "s", "z", _ISE_ENDINGS),
    (
        "(?:apolog|custom|critic|maxim|minim|optim|random|econom|summar|vapor|item|victim)i",
        "s",
        "z",
        _ISE_ENDINGS,
    ),
    ("[a-z]{3,}ly", "s", "z", "(?:ed?|ers?|ing)$"),
    ("(?:defen|offen|licen|preten)", "c", "s", "e(?:s|less)?$"),
    ("(?:ana|cata|dia|mono|epi)log", "ue", "", "s?$"),
    (
        "(?:an|leuk|p|encyclop|orthop|gyn|h|arch|f|)",
        "ae",
        "e",
        "(?:mi[ac]|mo[gpr]|sthe[st]|dia|dic|colo|olo|ces)[a-z]*$",
    ),
    ("(?:f|diarrh|)", "oe", "e", "(?:tus|tal|a|strogen|sophag[a-z]+|dema)$"),
)
_WORD_PAIRS = (
    "grey/gray tyre/tire plough/plow mould/mold moult/molt smoulder/smolder aluminium/aluminum cosy/cozy "
    "programme/program sceptic/skeptic sceptical/skeptical scepticism/skepticism jewellery/jewelry "
    "pyjamas/pajamas moustache/mustache aeroplane/airplane sulphur/sulfur manoeuvre/maneuver ageing/aging "
    "judgement/judgment acknowledgement/acknowledgment enrol/enroll enrolment/enrollment fulfil/fulfill "
    "fulfilment/fulfillment instalment/installment skilful/skillful wilful/willful woollen/woolen axe/ax "
    "doughnut/donut yoghurt/yogurt omelette/omelet artefact/artifact mediaeval/medieval gaol/jail "
    "practise/practice speciality/specialty whisky/whiskey chilli/chili adviser/advisor gramme/gram"
)
_COUNTERPARTS = {
    word: counterpart
    for pair in _WORD_PAIRS.split()
    for word, counterpart in (pair.split("/"), pair.split("/")[::-1])
}
_REPLACEMENTS = [
    (re.compile(f"((?:dis|un|mis|re|multi|water)?{before}){old}({after})"), rf"\1{new}\2")
    for before, british, american, after in _REGIONAL_RULES
    for old, new in ((british, american), (american, british))
]
# Most words match no rule, and this test is much faster than trying each.
_REGIONAL_TRIGGER = re.compile(
    "ou?r|re|er|l(?:ed|ing|ous)|[iy][sz](?:e|ing|a)|en[cs]e|log|e(?:m[io]|sthe|di|colo|olo|ces|t[ua]|stro|sop|dem)|hoe|rhe"
)
_PREFIX = re.compile(
    "e(?=(?:mail|book|commerce|learning|sport)s?$)|co(?=operat|ordinat|exist|author|worker|founder|pilot|occur)"
)
_PRODUCTIVE_PREFIX = re.compile("(?:non|anti|multi|semi)(?=[a-z]{5})")
_COMPOUND = re.compile("[a-z]+(?:[ -][a-z]+)+")
_ACCENTED_WORD = re.compile("[a-zà-ž -]+")


def iterate_english_variants(word: str) -> Iterator[tuple[str, str]]:
    """Yield (spelling, kind) for the other spellings of the folded `word`."""
    if not word.isascii():
        if _ACCENTED_WORD.fullmatch(word):
            letters = unicodedata.normalize("NFD", word)
            yield "".join(letter for letter in letters if not unicodedata.combining(letter)), "accent"
        return
    if _COMPOUND.fullmatch(word):
        parts = re.split("[ -]", word)
        yield from ((separator.join(parts), "punctuation") for separator in "- ")
        if len(parts) == 2 and ("-" in word or min(map(len, parts)) > 2):  # Not "a part" and "apart".
            yield "".join(parts), "punctuation"
        for index, part in enumerate(parts):
            for spelling in _list_regional_spellings(part):
                start = sum(map(len, parts[:index])) + index
                yield word[:start] + spelling + word[start + len(part) :], "regional"
        return
    yield from ((spelling, "regional") for spelling in _list_regional_spellings(word))
    prefix = _PRODUCTIVE_PREFIX.match(word)
    if prefix := prefix if prefix and english.has_lemma(word[prefix.end() :]) else _PREFIX.match(word):
        yield f"{prefix[0]}-{word[prefix.end() :]}", "punctuation"


def _list_regional_spellings(word: str) -> list[str]:
    if word in _COUNTERPARTS:
        return [_COUNTERPARTS[word]]
    if not _REGIONAL_TRIGGER.search(word):
        return []
    return [match.expand(template) for pattern, template in _REPLACEMENTS if (match := pattern.match(word))]
