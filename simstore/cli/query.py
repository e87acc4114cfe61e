"""Commands that query a model."""

from typing import Annotated

from typer import Argument, Option

from simstore.cli import options
from simstore.cli.dispatch import call_method, get_default
from simstore.cli.output import print_notice, print_rows
from simstore.errors import SimstoreError
from simstore.store import Store
from simstore.types import Rows


def run_neighbors(
    words: Annotated[list[str], Argument(help="One or more query words.")],
    plus: Annotated[
        list[str] | None, Option(metavar="WORD", help="A word to add, for an analogy. Repeatable.")
    ] = None,
    minus: Annotated[list[str] | None, Option(metavar="WORD", help="A word to subtract. Repeatable.")] = None,
    model: options.Model = None,
    k: Annotated[
        int | None, Option("-k", help="The number of neighbours for each word. Default: 10.")
    ] = None,
    include_self: Annotated[bool, Option("--self", help="Rank the query word among its neighbours.")] = False,
    min_score: options.MinScore = None,
    among: options.Among = None,
    by_sense: Annotated[bool, Option("--by-sense", help="Give one list for each sense of a word.")] = False,
    context: Annotated[
        str | None, Option(metavar="TEXT", help="Give the list of the sense that fits this text.")
    ] = None,
    exact: options.Exact = False,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """List the nearest words.

    Example: simstore neighbors 猫 犬 -k 5
    """
    print_rows(call_method(Store.neighbors, locals()), output)


def run_senses(
    word: Annotated[str, Argument(help="The query word.")],
    model: options.Model = None,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """List a word's senses.

    Example: simstore senses 猫
    """
    print_rows(call_method(Store.senses, locals()), output)


def run_resolve(
    words: Annotated[list[str], Argument(help="One or more words or phrases.")],
    model: options.Model = None,
    exact: options.Exact = False,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Show how a lookup resolves each word.

    Example: simstore resolve ネコ 走った
    """
    print_rows(call_method(Store.resolve, locals()), output)


def run_similarity(
    a: Annotated[str | None, Argument(help="The query word.")] = None,
    b: Annotated[str | None, Argument(help="The target word.")] = None,
    pairs: Annotated[str | None, Option(metavar="FILE", help="Score each pair of a table.")] = None,
    model: options.Model = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    columns: options.Columns = None,
    workers: options.Workers = None,
    exact: options.Exact = False,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Score a pair, or each pair in a file.

    Example: simstore similarity 猫 犬
    """
    if pairs is not None and a is None:
        scores = call_method(Store.similarities, locals())
        if unknown_count := scores["score"].null_count:
            print_notice(f"{unknown_count:,} of {len(scores):,} pairs have an unknown word, and no score.")
        print_rows(scores, output)
    elif pairs is None and a is not None and b is not None:
        score = call_method(Store.similarity, locals())
        print_rows(Rows({"word1": "string", "word2": "string", "score": "double"}, [(a, b, score)]), output)
    else:
        raise SimstoreError("Expected either two words or --pairs FILE.")


def run_explain(
    a: Annotated[str, Argument(help="The query word.")],
    b: Annotated[str, Argument(help="The target word.")],
    model: options.Model = None,
    k: Annotated[int, Option("-k", help="The maximum number of shared contexts.")] = get_default(
        Store.explain, "k"
    ),
    exact: options.Exact = False,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Show why two words are similar.

    Example: simstore explain 猫 犬
    """
    evidence = call_method(Store.explain, locals())
    if not len(evidence):
        print_notice("Under this model the words have nothing in common.")
    print_rows(evidence, output)


def run_compare(
    word: Annotated[str, Argument(help="The query word.")],
    other: Annotated[str | None, Argument(help="A target word, to compare the pair's scores.")] = None,
    model: options.Models = None,
    k: Annotated[
        int | None, Option("-k", help="The number of neighbours under each model. Default: 10.")
    ] = None,
    exact: options.Exact = False,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Compare models on a word's neighbours, or on a pair's score and rank.

    Example: simstore compare 猫 犬
    """
    rows = call_method(Store.compare, locals())
    print_rows(_pivot_by_model(rows) if other is None and output == "table" else rows, output)


def _pivot_by_model(rows: Rows) -> Rows:
    """Convert `model, rank, neighbor, score` to one row for each rank and one column for each model."""
    model_names = dict.fromkeys(row[0] for row in rows.values)
    neighbors_by_rank: dict[int, dict[str, str | None]] = {}
    for model_name, rank, neighbor, _ in rows.values:
        neighbors_by_rank.setdefault(rank, dict(model_names))[model_name] = neighbor
    # The trailing space distinguishes the first column from a model named "rank".
    columns = {"rank ": "int32"} | dict.fromkeys(model_names, "string")
    return Rows(columns, [(rank, *neighbors.values()) for rank, neighbors in neighbors_by_rank.items()])


def run_sql(
    query: Annotated[str, Argument(help="SQL, in DuckDB's dialect.")],
    write: Annotated[
        bool, Option("--write", help="Allow changes to your own tables, views and macros.")
    ] = False,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Run SQL on the store.

    Example: simstore sql "from nearest('猫', k := 5)"
    """
    print_rows(call_method(Store.sql, locals(), values=None, tables=None), output)
