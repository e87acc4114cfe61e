"""Commands that measure how well models suit a task."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from simstore.cli import options
from simstore.cli.dispatch import call_method, get_default
from simstore.cli.documents import Documents
from simstore.cli.output import print_line, print_notice, print_rows
from simstore.errors import format_command
from simstore.evaluation import Direction
from simstore.evaluation.retrieval import EVALUATION_NAME
from simstore.evaluation.retrieval.details import load_details
from simstore.storage.database import Database
from simstore.store import Store, load_measures
from simstore.types import ArrowTable, Rows

_PRINTED_QUERY_COUNT = 3

DirectionOption = Annotated[
    Direction,
    Option(
        case_sensitive=False,
        help="How to combine an asymmetric measure's two scores. forward is word1 to word2.",
    ),
]


def run_evaluate(
    golds: Annotated[list[str] | None, Argument(metavar="[GOLD]...", help="Gold sets. Default: all.")] = None,
    model: options.Models = None,
    labels: Annotated[
        str | None, Option(metavar="FILE", help="Score each model's clustering of these labelled words.")
    ] = None,
    clustering: Annotated[
        str | None, Option(metavar="NAME_OR_FILE", help="For --labels: score this existing clustering.")
    ] = None,
    scores: Annotated[
        list[str] | None, Option(metavar="FILE", help="Another system's word1, word2, score. Repeatable.")
    ] = None,
    pseudo_words: Annotated[
        str | None, Option(metavar="CORPUS", help="Run Lee's pseudo-word test on this corpus's models.")
    ] = None,
    thesaurus: Annotated[
        str | None, Option(metavar="SOURCE", help="Compare each model's neighbours with this thesaurus's.")
    ] = None,
    agreement: Annotated[bool, Option("--agreement", help="Compare the models with each other.")] = False,
    documents: Annotated[
        str | None, Option(metavar="SOURCE", help="Search these documents for the gold sets' judged queries.")
    ] = None,
    rules: Annotated[
        list[str] | None, Option(metavar="FILE", help="For --documents: a Solr synonyms file. Repeatable.")
    ] = None,
    direction: DirectionOption = get_default(Store.evaluate, "direction"),
    k: Annotated[
        int | None,
        Option("-k", help="The number of neighbours. Default: 100 for lists and pseudo-words, else 10."),
    ] = None,
    sample: Annotated[
        int | None, Option(help="The number of query words. Default: all of a word list, else 1,000.")
    ] = None,
    seed: options.Seed = get_default(Store.evaluate, "seed"),
    report: Annotated[str | None, Option(metavar="FILE.html", help="Also write an HTML report.")] = None,
    workers: options.Workers = None,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Evaluate models against gold sets, pseudo-words, a thesaurus or each other.

    Example: simstore evaluate jwsan --report report.html
    """
    results = call_method(Store.evaluate, locals())
    if output == "table":
        _print_rankings(results, store)
    else:
        print_rows(results, output)
    if report:
        print_notice(f"Wrote {report}")


def _print_rankings(results: ArrowTable, store: Path | None) -> None:
    from simstore.evaluation.report.rankings import build_rankings

    for index, ranking in enumerate(build_rankings(results.to_pylist())):
        if index:
            print()
        print_line(ranking.title)
        print_rows(Rows(dict.fromkeys(ranking.columns, "string"), ranking.rows))
        for note in ranking.notes:
            print_line(note)
        if ranking.evaluation == EVALUATION_NAME:
            models = [result["model"] for result in ranking.main_results]
            database = Database(store, load_measures)
            for title, rows in load_details(database, ranking.gold, models, _PRINTED_QUERY_COUNT).items():
                print()
                print_line(title)
                print_rows(rows)


def run_tune(
    documents: Documents,
    gold: Annotated[str, Option(help="The gold set of relevance judgments.")],
    model: Annotated[
        list[str] | None, Option("--model", "-m", help="A model. Repeatable. Default: the default model.")
    ] = None,
    seed: options.Seed = get_default(Store.tune, "seed"),
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Fit the ranking of `search` to relevance judgments, and cross-validate it.

    Example: simstore tune faq --gold queries
    """
    results = call_method(Store.tune, locals())
    if output == "table":
        _print_rankings(results, store)
    else:
        print_rows(results, output)
    print_notice(f"Search with it: {format_command('search', documents, 'TEXT', model='tuned')}")


def run_sweep(
    source: Annotated[str, Argument(help="The source.")],
    gold: Annotated[str, Option(help="The gold set of rated pairs to rank by.")],
    measure: options.Measures = None,
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=A,B,...", help="The values to try; `none` leaves it unset. Repeatable."),
    ] = None,
    direction: DirectionOption = get_default(Store.sweep, "direction"),
    seed: options.Seed = get_default(Store.sweep, "seed"),
    workers: options.Workers = None,
    memory: options.Memory = None,
    output: options.Output = "table",
    store: options.StorePath = None,
) -> None:
    """Rank combinations of parameter values by rated pairs, without storing any model.

    Example: simstore sweep news --measure cosine --measure lin --set weight=ppmi,tfidf --gold ratings
    """
    measure_names = measure and [name for names in measure for name in names.split(",")]
    parameters = options.parse_assignments(assignments)
    ranking = call_method(Store.sweep, locals(), measure=measure_names, parameters=parameters)
    [best] = ranking[:1].to_pylist()
    if output == "table":
        has_reasons = ranking["reason"].null_count < len(ranking)
        ranking = ranking.drop_columns(["held_out", "command", *([] if has_reasons else ["reason"])])
    print_rows(ranking, output)
    print_conclusion = print_line if output == "table" else print_notice
    if best["shared_spearman"] is None:
        print_conclusion("No setting has a defined correlation.")
        return
    held_out = "undefined (too few pairs)" if best["held_out"] is None else f"{best['held_out']:.3f}"
    print_conclusion(f"Cross-validated Spearman of selecting the best setting (5 folds): {held_out}")
    print_conclusion(f"Build it with: {best['command']}")
