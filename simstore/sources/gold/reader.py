"""Read gold files: rated pairs, lists of each word's synonyms or associates, or Sudachi's synonym groups."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Literal, get_args

from simstore.errors import InputError, format_option, make_unknown_name_error
from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter
from simstore.io.tables.numbers import is_number
from simstore.io.tables.reader import Column, Table, open_table
from simstore.io.word_lists import WORD, WORD1, WORD2
from simstore.sources.gold import GoldFormat
from simstore.sources.gold.tables import GoldPair
from simstore.sources.thesaurus.graph import Thesaurus
from simstore.sources.thesaurus.readers.synonyms import is_sudachi_entry, read_sudachi
from simstore.text.normalization import normalize_word
from simstore.types import WordPair

_SIMILARITY_HEADINGS = ("similarity", "類似度", "類似性")
_ASSOCIATION_HEADINGS = ("association", "relatedness", "関連度", "関連性", "連想度")
_MEAN_HEADINGS = ("mean(remove_extreme_annotator)", "human(mean)", "mean", "average", "平均", "平均値")
_RATING_COLUMN = Column(
    "rating",
    (*_SIMILARITY_HEADINGS, "score", "sim", "simlex999", "評定値", "評定", "スコア", *_MEAN_HEADINGS),
    numeric=True,
)
_ASSOCIATION_COLUMN = Column(
    "association", _ASSOCIATION_HEADINGS, numeric=True, optional=True, named_only=True
)
_SCORE_COLUMN = Column(
    "score", ("スコア", *_SIMILARITY_HEADINGS, "sim", "cosine", "prediction"), numeric=True
)
_CUE_COLUMN = replace(WORD, aliases=(*WORD.aliases, "cue", "刺激語", *WORD1.normalized_names))
_SYNONYMS_COLUMN = Column(
    "synonyms",
    (
        *("synonym", "synonym1", "associates", "associate", "responses", "response", "同義語", "連想語"),
        *WORD2.normalized_names,
    ),
)
_MARKUP_START = re.compile(r"<(!doctype|html|\?xml)\b", re.IGNORECASE)
_WORD_SEPARATOR = re.compile(r"[、;|]|(?<!\d),|,(?!\d)")  # Not the comma in 1,000.


@dataclass(frozen=True)
class GoldFile:
    format: Literal["pairs", "lists"]
    # One set for each rating column, by its heading. A file's only set may have the heading "".
    sets: dict[str, list[GoldPair]]


def read_gold_file(file: InputFile, skipped: SkipCounter) -> GoldFile:
    """Read `file`, detecting its layout unless its read options give the format `pairs` or `lists`."""
    format = file.options.format
    if format is not None and format not in get_args(GoldFormat):
        raise make_unknown_name_error("gold format", format, get_args(GoldFormat))
    sample_rows = [cells for _, cells in open_table(file).sample_rows]
    if sample_rows and _MARKUP_START.match("".join(sample_rows[0])):
        raise InputError(file, "is a web page or XML, not a table. Download the raw file.")
    if 2 * sum(map(is_sudachi_entry, sample_rows)) > len(sample_rows):
        gold_file = GoldFile("lists", {"": list(dict.fromkeys(_read_sudachi_groups(file, skipped)))})
    elif format == "pairs" or (format != "lists" and _has_ratings(file, sample_rows)):
        gold_file = GoldFile("pairs", _read_rated_pairs(file, skipped))
    else:
        gold_file = GoldFile("lists", {"": list(dict.fromkeys(_read_word_lists(file, skipped)))})
    if not any(gold_file.sets.values()):
        raise InputError(
            file, "has no pairs: expected rows of two words and a rating, or of a word and its synonyms."
        )
    return gold_file


def read_scores(file: InputFile) -> dict[WordPair, float]:
    """Read another system's `word1, word2, score` rows. The scores of a repeated pair are averaged."""
    skipped = SkipCounter()
    columns = open_table(file, [WORD1, WORD2, _SCORE_COLUMN]).read_columns(skipped)
    skipped.log_warning()
    scores_by_pair: defaultdict[WordPair, list[float]] = defaultdict(list)
    for word1, word2, score in zip(columns["word1"], columns["word2"], columns["score"], strict=True):
        scores_by_pair[normalize_word(word1), normalize_word(word2)].append(score)
    if not scores_by_pair:
        raise InputError(file, "has no scores: expected rows of two words and a number.")
    return {pair: sum(scores) / len(scores) for pair, scores in scores_by_pair.items()}


def _has_ratings(file: InputFile, rows: list[list[str]]) -> bool:
    """Whether a third of the sampled `rows` have a rating, or a column after the second is named as one."""
    if selected_columns := file.options.columns:
        return len(selected_columns) > 2 or any("rating=" in column for column in selected_columns)
    if all(len(cells) == 1 for cells in rows):
        rows = [cells[0].split() for cells in rows]
    rating_headings = {*_RATING_COLUMN.normalized_names, *_ASSOCIATION_COLUMN.normalized_names}
    header = rows[0] if rows and len(rows[0]) > 2 else []
    rating_indices = {index for index, cell in enumerate(header) if normalize_word(cell) in rating_headings}
    rated_row_count = sum(
        any(is_number(cell) for index, cell in enumerate(cells) if index > 1 or index in rating_indices)
        for cells in rows
    )
    return 3 * rated_row_count >= len(rows) or max(rating_indices, default=0) > 1


def _read_rated_pairs(file: InputFile, skipped: SkipCounter) -> dict[str, list[GoldPair]]:
    any_rating_column = replace(_RATING_COLUMN, aliases=(*_RATING_COLUMN.aliases, *_ASSOCIATION_HEADINGS))
    optional_columns = [] if file.options.columns else [_ASSOCIATION_COLUMN]
    table = open_table(file, [WORD1, WORD2, any_rating_column, *optional_columns])
    rating_index = table.column_indices["rating"]
    headings = {
        "rating": table.header[rating_index] if table.header and rating_index < len(table.header) else ""
    }
    if "association" in table.column_indices:
        # A row that lacks one of the two ratings still belongs to the other set.
        table = replace(
            table, columns=[WORD1, WORD2, replace(_RATING_COLUMN, optional=True), _ASSOCIATION_COLUMN]
        )
        headings = {"rating": "similarity", "association": "association"}
    elif not table.header and not file.options.columns:
        _check_single_numeric_column(table)
    columns = table.read_columns(skipped)
    sets: dict[str, list[GoldPair]] = {heading: [] for heading in headings.values()}
    rows = zip(*(columns[name] for name in ("line", "word1", "word2", *headings)), strict=True)
    for line, word1, word2, *ratings in rows:
        words = normalize_word(word1), normalize_word(word2)
        if not all(words) or all(rating is None for rating in ratings):
            skipped.add("no rating" if all(words) else "no word", f"{file.name}:{line} {word1}")
            continue
        skipped.count_stored()
        for (heading, pairs), rating in zip(sets.items(), ratings, strict=True):
            if rating is None:
                skipped.add_part(f"no {heading}", f"{file.name}:{line} {word1}")
            else:
                pairs.append(GoldPair(*words, rating))
    return sets


def _check_single_numeric_column(table: Table) -> None:
    next_index = table.column_indices["rating"] + 1
    row_count = sum(any(map(is_number, cells[next_index:])) for _, cells in table.sample_rows)
    if 2 * row_count > len(table.sample_rows):
        raise InputError(
            table.file,
            "has several numeric columns and no header. Select the two words and the rating, as in "
            f"{format_option('columns', '1,2,3')}.",
        )


def _read_word_lists(file: InputFile, skipped: SkipCounter) -> Iterator[GoldPair]:
    table = open_table(file, [_CUE_COLUMN, _SYNONYMS_COLUMN])
    cue_index, list_index = table.column_indices["word"], table.column_indices["synonyms"]
    sample_cues = [_get_cell(cells, cue_index) for _, cells in table.sample_rows]
    if sample_cues and all(map(is_number, sample_cues)) and not file.options.columns:
        raise InputError(
            file,
            "has numbers in its word column. Select the columns: for rated pairs, as in "
            f"{format_option('columns', '2,3,1')}.",
        )
    rows = [cells for _, cells in table.sample_rows]
    # The first of three or more rows may be a header with unknown names.
    sample_lists = [_get_cell(cells, list_index) for cells in (rows[1:] if len(rows) > 2 else rows)]
    if sample_lists and all(map(is_number, sample_lists)) and file.options.format != "lists":
        raise InputError(
            file,
            "has a word and a number on each row: expected two words and a rating. If the numbers are "
            f"synonyms, specify {format_option('format', 'lists')}.",
        )
    # A list continues in later columns whose heading is empty or has the same stem: synonym1, synonym2.
    stems = [normalize_word(heading).rstrip("0123456789 _") for heading in table.header or ()]
    list_stems = ("", _get_cell(stems, list_index))
    excluded_indices = {cue_index} | {index for index, stem in enumerate(stems) if stem not in list_stems}
    for line, cells in table.iter_rows(skipped):
        if cells == table.header:
            skipped.add("repeated header", f"{file.name}:{line}")
            continue
        cue = normalize_word(_get_cell(cells, cue_index))
        indices = (
            {list_index} if file.options.columns else {*range(list_index, len(cells))} - excluded_indices
        )
        text = ";".join(normalize_word(_get_cell(cells, index)) for index in sorted(indices))
        synonyms = [word for word in map(str.strip, _WORD_SEPARATOR.split(text)) if word not in ("", cue)]
        if cue and synonyms:
            skipped.count_stored()
            yield from (GoldPair(cue, synonym, None) for synonym in synonyms)
        else:
            skipped.add("no synonyms" if cue else "no word", f"{file.name}:{line} {cue}")


def _read_sudachi_groups(file: InputFile, skipped: SkipCounter) -> Iterator[GoldPair]:
    """Pair each word with every other word of its synonym group."""
    thesaurus = Thesaurus()
    read_sudachi(file, thesaurus, skipped)
    words_by_node: defaultdict[int, list[str]] = defaultdict(list)
    for word, node_id in thesaurus.senses:
        words_by_node[node_id].append(word)
    for words in words_by_node.values():
        if len(words) == 1:
            skipped.add_part("group of one word", words[0])
        yield from (GoldPair(cue, synonym, None) for cue, synonym in permutations(words, 2))


def _get_cell(cells: list[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""
