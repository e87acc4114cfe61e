"""Commands that read a user's files."""

from typing import Annotated

from typer import Argument, Option

from simstore.cli import options
from simstore.cli.dispatch import call_method
from simstore.cli.output import print_rows, print_summary
from simstore.sources.encoder import DEFAULT_ENCODER
from simstore.store import Store

Paths = Annotated[
    list[str],
    Argument(
        metavar="PATH...",
        help="Files, directories or zip archives, plain or compressed. - is standard input.",
    ),
]
Name = Annotated[
    str | None,
    Option("--name", help="The source's name. Default: the first file's name without its suffixes."),
]


def run_ingest_dictionary(
    paths: Paths,
    name: Name = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    columns: options.Columns = None,
    language: Annotated[
        str | None, Option(help="The language code to read from a multilingual file. Default: the largest.")
    ] = None,
    tokenizer: options.Tokenizer = None,
    pos: options.Pos = None,
    stopwords: options.Stopwords = None,
    lexicon: options.Lexicon = None,
    keep_case: options.KeepCase = False,
    replace: options.Replace = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    store: options.StorePath = None,
) -> None:
    """Read headwords and their definitions.

    Formats: table (tsv, csv, jsonl, parquet, xlsx), wordnet, lmf, omw, kaikki and yomitan.

    Example: simstore ingest dictionary glossary.xlsx --columns 用語,説明
    """
    print_summary(call_method(Store.ingest_dictionary, locals()))


def run_ingest_corpus(
    paths: Paths,
    name: Name = None,
    relation: Annotated[
        list[str] | None,
        Option(
            help="window:N, ngram:N, sentence, paragraph, compound, dependency or case. Repeatable. "
            "Default: window:5."
        ),
    ] = None,
    min_count: Annotated[
        float | None,
        Option(help="The frequency cut-off for models. Default: 5, or 0 for precomputed counts."),
    ] = None,
    append: Annotated[bool, Option("--append", help="Add to the corpus that has this name.")] = False,
    variants: Annotated[
        str | None,
        Option(
            metavar="SOURCE_OR_FILE", help="A table of variant, word. Each variant is counted as its word."
        ),
    ] = None,
    keep_case: options.KeepCase = False,
    replace: options.Replace = False,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    columns: Annotated[
        str | None,
        Option(
            "--column",
            "--columns",
            help="A table's text column, by name or number; for precomputed counts, WORD,CONTEXT,COUNT.",
            rich_help_panel=options.FILE_PANEL,
        ),
    ] = None,
    tokenizer: options.Tokenizer = None,
    pos: options.Pos = None,
    stopwords: options.Stopwords = None,
    lexicon: options.Lexicon = None,
    phrases: options.Phrases = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    store: options.StorePath = None,
) -> None:
    """Count the words of a corpus and their contexts.

    Formats: text, aozora, table, mecab, chasen, cabocha, knp, conllu and counts.

    Example: simstore ingest corpus news.txt.gz --relation window:5 --relation case
    """
    print_summary(call_method(Store.ingest_corpus, locals(), texts=None))


def run_ingest_thesaurus(
    paths: Paths,
    name: Name = None,
    hierarchy: Annotated[
        list[str] | None,
        Option(
            metavar="RELATION", help="A relation that points to a parent. Default: hypernym, is_a or similar."
        ),
    ] = None,
    keep_case: options.KeepCase = False,
    replace: options.Replace = False,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    columns: options.Columns = None,
    store: options.StorePath = None,
) -> None:
    """Read a classification, a table of links, a wordnet or groups of synonyms.

    Formats: paths, links, bunrui, wordnet, lmf, and groups (glossary, solr or sudachi).

    Example: simstore ingest thesaurus words.tsv links.tsv --name wnja
    """
    print_summary(call_method(Store.ingest_thesaurus, locals()))


def run_ingest_vectors(
    paths: Paths,
    name: Name = None,
    limit: Annotated[int | None, Option(metavar="N", help="Read only the first N vectors.")] = None,
    keep_case: options.KeepCase = False,
    replace: options.Replace = False,
    format: options.Format = None,
    encoding: options.Encoding = None,
    store: options.StorePath = None,
) -> None:
    """Read word vectors, such as those of chiVe, fastText or GloVe.

    Formats: word2vec, glove and word2vec-binary.

    Example: simstore ingest vectors cc.ja.300.vec.gz --name fasttext --limit 100000
    """
    print_summary(call_method(Store.ingest_vectors, locals(), words=None))


def run_ingest_encoder(
    vocabulary: Annotated[
        list[str], Option(metavar="SOURCE_OR_FILE", help="A source or a word list to embed. Repeatable.")
    ],
    model: Annotated[
        str, Argument(metavar="MODEL_OR_DIRECTORY", help="A Hugging Face model id, or a directory.")
    ] = DEFAULT_ENCODER,
    name: Annotated[
        str | None, Option("--name", help="The name of the source and its model. Default: the encoder's.")
    ] = None,
    replace: options.Replace = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    store: options.StorePath = None,
) -> None:
    """Embed a vocabulary with a pretrained encoder, and build a model that scores any string.

    Example: simstore ingest encoder --vocabulary wnja --vocabulary terms.txt --name potion
    """
    print_summary(call_method(Store.ingest_encoder, locals()))


def run_ingest_gold(
    paths: Paths,
    name: Name = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    columns: options.Columns = None,
    replace: options.Replace = False,
    store: options.StorePath = None,
) -> None:
    """Read rated pairs (--format pairs) or lists of a word's synonyms or associates (--format lists).

    With --format qrels, read a file of queries and then a file of BEIR or TREC relevance judgments.

    Example: simstore ingest gold ratings.csv --columns word1,word2,mean
    """
    for source in call_method(Store.ingest_gold, locals()):
        print_summary(source)


def run_ingest_variants(
    paths: Paths,
    name: Name = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    columns: options.Columns = None,
    replace: options.Replace = False,
    store: options.StorePath = None,
) -> None:
    """Read your own table of variant, word, for every model's lookups.

    Example: simstore ingest variants spellings.csv
    """
    print_summary(call_method(Store.ingest_variants, locals()))


def run_tokenize(
    file: Annotated[str, Argument(help="A table, or a file with one text per line. - is standard input.")],
    column: Annotated[str | None, Option("--column", help="The text column, by name or number.")] = None,
    id: Annotated[
        str | None,
        Option("--id", help="The column to copy to the result. Default: id, else the line number."),
    ] = None,
    like: Annotated[
        str | None, Option("--like", metavar="SOURCE", help="Use this source's tokenizer.")
    ] = None,
    all: Annotated[bool, Option("--all", help="Also list dropped tokens, with a column `kept`.")] = False,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    tokenizer: options.Tokenizer = None,
    pos: options.Pos = None,
    stopwords: options.Stopwords = None,
    lexicon: options.Lexicon = None,
    keep_case: options.KeepCase = False,
    workers: options.Workers = None,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Split text into rows of id, position, surface, word and pos, to join to `neighbors`.

    Example: simstore tokenize survey.csv --column answer --id no --like news --output parquet > words.parquet
    """
    print_rows(call_method(Store.tokenize, locals(), path=file, text=None), output)
