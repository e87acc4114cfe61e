"""`Store`, the Python interface: one method for each command.

Each method imports its implementation when it is called, so that a lookup does not load the solvers. The
signatures here define every default; the CLI reads its defaults from them.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from simstore.apps.clustering import Linkage
from simstore.apps.export import ExportFormat
from simstore.apps.notebook import register_table_formatter
from simstore.apps.setup import SetupLanguage
from simstore.apps.synonyms import SynonymFormat
from simstore.errors import SimstoreError, format_option
from simstore.evaluation import Direction
from simstore.io.tables import TableFormat
from simstore.sources.corpus import CorpusFormat
from simstore.sources.dictionary import DictionaryFormat
from simstore.sources.documents import DocumentFormat
from simstore.sources.embeddings import VectorFormat
from simstore.sources.encoder import DEFAULT_ENCODER
from simstore.sources.gold import GoldFormat
from simstore.sources.thesaurus import ThesaurusFormat
from simstore.storage import MatrixName, ObjectType, SourceKind
from simstore.storage.connection import Connection
from simstore.storage.database import Database
from simstore.storage.records import Model, Source
from simstore.text import PosFilter, TokenizerName
from simstore.types import (
    AnyPath,
    ArrowTable,
    ColumnSelection,
    Paths,
    Rows,
    TableData,
    TableInput,
    Texts,
    WordList,
)

if TYPE_CHECKING:
    from simstore.apps.loaded_model import LoadedModel
    from simstore.measures.base import Measure
    from simstore.storage.matrices import WordMatrix

# An alias is evaluated lazily, so `inspect.signature` works without importing SciPy.
type MatrixResult = WordMatrix
type ModelResult = LoadedModel


def load_measures() -> list[Measure]:
    """Import the built-in measures, which a `Database` needs only to regenerate its macros."""
    from simstore.measures.registry import get_builtin_measures

    return list(get_builtin_measures().values())


class Store:
    """A word-similarity store. The first ingest creates its directory.

    Args:
        path: The store's directory; by default $SIMSTORE, or else `./store`.
    """

    def __init__(self, path: AnyPath | None = None) -> None:
        self._database = Database(path, load_measures)
        register_table_formatter()

    def __repr__(self) -> str:
        return f"Store({str(self.path)!r})"

    def _repr_html_(self) -> str:
        from simstore.apps.notebook.views import render_store

        return render_store(self._database)

    @property
    def path(self) -> Path:
        """The absolute path of the store's directory."""
        return self._database.path

    def _convert_rows(self, rows: Rows) -> ArrowTable:
        return rows.to_arrow()

    def setup(
        self,
        language: SetupLanguage,
        *,
        corpus: str | None = None,
        non_commercial: bool = False,
        encoder: AnyPath | None = DEFAULT_ENCODER,
        replace: bool = False,
        workers: int | None = None,
        memory: str | None = None,
        scheduler: str | None = None,
    ) -> ArrowTable:
        """Build the models `similar` and `related` from open resources, and make `similar` the default.

        Only the sources that the store lacks are downloaded, and only outdated models are built.

        Args:
            language: `japanese` or `english`.
            corpus: A corpus source to learn from as well.
            non_commercial: Also use 分類語彙表, whose licence forbids commercial use.
            encoder: A Hugging Face model id or a directory. None or `none` uses no encoder.
            replace: Overwrite models named `similar` or `related` that this language's setup did not build.
            workers: The number of cores to use; all by default.
            memory: The memory limit, such as `8GB`; 80% of the free memory by default.
            scheduler: The address of a Dask scheduler to run the tasks on.

        Returns:
            One row for each of the two models, as from `solve`.
        """
        from simstore.apps.setup.command import set_up_models

        return set_up_models(
            self._database,
            language,
            corpus=corpus,
            non_commercial=non_commercial,
            encoder=encoder,
            replace=replace,
            workers=workers,
            memory=memory,
            scheduler=scheduler,
        )

    def demo(self, *, replace: bool = False) -> dict[str, ArrowTable]:
        """Build the demo's sources and models from bundled, model-written data.

        Args:
            replace: Overwrite sources and models that have the demo's names.

        Returns:
            A few SQL queries, each with its result.
        """
        from simstore.apps.demo import build_demo

        return build_demo(self._database, replace=replace)

    def resources(self) -> ArrowTable:
        """List the resources that `fetch` can download.

        Returns:
            Rows of `name, kind, language, licence, title, home`.
        """
        from simstore.sources.download import list_resources

        return self._convert_rows(list_resources(self._database))

    def fetch(
        self,
        resource: str,
        *,
        name: str | None = None,
        mirror: str | None = None,
        update: bool = False,
        replace: bool = False,
    ) -> list[Source]:
        """Download a resource from its publisher and ingest it.

        Files are cached in $SIMSTORE_CACHE, or else in the user's cache directory.

        Args:
            resource: A name from `resources()`.
            name: The source's name; the resource's name by default.
            mirror: The URL of a directory that serves the same files as the publisher.
            update: Download the files even if they are cached.
            replace: Overwrite an existing object of the same name.

        Returns:
            The new sources.
        """
        from simstore.sources.download import fetch_resource

        return fetch_resource(
            self._database, resource, name=name, mirror=mirror, update=update, replace=replace
        )

    def ingest_dictionary(
        self,
        paths: Paths,
        *,
        name: str | None = None,
        format: DictionaryFormat | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        columns: ColumnSelection | None = None,
        language: str | None = None,
        tokenizer: TokenizerName | None = None,
        pos: PosFilter | None = None,
        stopwords: WordList | None = None,
        lexicon: Paths = (),
        keep_case: bool = False,
        replace: bool = False,
        workers: int | None = None,
        memory: str | None = None,
        scheduler: str | None = None,
    ) -> Source:
        """Read headwords and their definitions, and count the words of each definition.

        Args:
            paths: Files, directories or archives, plain or compressed, or tables in memory. `-` is stdin.
            name: The source's name; the first file's name without its suffixes by default.
            format: The file format. Detected from the content by default.
            encoding: The text encoding, such as `cp932`. Detected by default.
            sheet: A workbook's sheet, by name or 1-based number.
            columns: The table columns to read, by name or 1-based number.
            language: The language code to read from a multilingual file; the largest language by default.
            tokenizer: The tokenizer. Detected from the text by default.
            pos: The parts of speech to keep; `content` by default.
            stopwords: A file or list of words to drop, in place of the built-in list.
            lexicon: Sources or files whose words the tokenizer keeps unsplit.
            keep_case: Do not fold case, so that `Apple` and `apple` are different words.
            replace: Overwrite an existing object of the same name.
            workers: The number of cores to use; all by default.
            memory: The memory limit, such as `8GB`; 80% of the free memory by default.
            scheduler: The address of a Dask scheduler to run the tasks on.

        Returns:
            The source. Its `summary` says what was read and skipped.
        """
        from simstore.sources.dictionary.ingest import ingest_dictionary

        return ingest_dictionary(
            self._database,
            paths,
            name=name,
            format=format,
            encoding=encoding,
            sheet=sheet,
            columns=columns,
            language=language,
            tokenizer=tokenizer,
            pos=pos,
            stopwords=stopwords,
            lexicon=lexicon,
            keep_case=keep_case,
            replace=replace,
            workers=workers,
            memory=memory,
            scheduler=scheduler,
        )

    def ingest_corpus(
        self,
        paths: Paths | None = None,
        *,
        texts: Texts | None = None,
        name: str | None = None,
        relation: str | Iterable[str] = (),
        min_count: float | None = None,
        append: bool = False,
        format: CorpusFormat | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        columns: ColumnSelection | None = None,
        tokenizer: TokenizerName | None = None,
        pos: PosFilter | None = None,
        stopwords: WordList | None = None,
        lexicon: Paths = (),
        phrases: bool = False,
        keep_case: bool = False,
        variants: TableInput | None = None,
        replace: bool = False,
        workers: int | None = None,
        memory: str | None = None,
        scheduler: str | None = None,
    ) -> Source:
        """Count the words of a corpus and their contexts.

        Args:
            paths: Files, directories or archives, plain or compressed, or tables in memory. `-` is stdin.
            texts: A string, a list of strings or a Series, in place of `paths`.
            name: The source's name; the first file's name without its suffixes by default.
            relation: One or more of `window:N`, `ngram:N`, `sentence`, `paragraph`, `compound`, `dependency`
                and `case`; `window:5` by default.
            min_count: The frequency cut-off that models use by default: 5, or 0 for precomputed counts. All
                counts are stored regardless.
            append: Add to the corpus `name`, with its relations and tokenizer.
            format: The file format. Detected from the content by default.
            encoding: The text encoding, such as `cp932`. Detected by default.
            sheet: A workbook's sheet, by name or 1-based number.
            columns: A table's text column, or the word, context and count columns of precomputed counts.
            tokenizer: The tokenizer. Detected from the text by default.
            pos: The parts of speech to keep; `content` by default.
            stopwords: A file or list of words to drop, in place of the built-in list.
            lexicon: Sources or files whose words the tokenizer keeps unsplit.
            phrases: Discover compounds and collocations, and keep each as one word. The view `phrases`
                lists them.
            keep_case: Do not fold case, so that `Apple` and `apple` are different words.
            variants: A source or a table of `variant, word`. Each variant is counted as its word.
            replace: Overwrite an existing object of the same name.
            workers: The number of cores to use; all by default.
            memory: The memory limit, such as `8GB`; 80% of the free memory by default.
            scheduler: The address of a Dask scheduler to run the tasks on.

        Returns:
            The source. Its `summary` says what was read and skipped.
        """
        from simstore.sources.corpus.ingest import ingest_corpus

        return ingest_corpus(
            self._database,
            paths,
            texts=texts,
            name=name,
            relation=relation,
            min_count=min_count,
            append=append,
            format=format,
            encoding=encoding,
            sheet=sheet,
            columns=columns,
            tokenizer=tokenizer,
            pos=pos,
            stopwords=stopwords,
            lexicon=lexicon,
            phrases=phrases,
            keep_case=keep_case,
            variants=variants,
            replace=replace,
            workers=workers,
            memory=memory,
            scheduler=scheduler,
        )

    def ingest_documents(
        self,
        paths: Paths,
        *,
        name: str | None = None,
        id: str | int | None = None,
        title: str | int | None = None,
        column: ColumnSelection | int | None = None,
        relation: str | Iterable[str] = (),
        min_count: float | None = None,
        append: bool = False,
        format: DocumentFormat | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        tokenizer: TokenizerName | None = None,
        pos: PosFilter | None = None,
        stopwords: AnyPath | None = None,
        lexicon: Paths = (),
        phrases: bool = False,
        replace: bool = False,
        workers: int | None = None,
        memory: str | None = None,
    ) -> Source:
        """Store rows of text as searchable documents. The source is also a corpus.

        Args:
            paths: Files, directories or zip archives, plain or compressed. `-` is standard input.
            name: The source's name; the first file's name without its suffixes by default.
            id: The id column, by name or 1-based number. Detected by default, or else rows are numbered.
            title: The title column, by name or 1-based number. Detected by default.
            column: One or more text columns, by name or 1-based number. Detected by default.
            relation: The corpus relations to count, as for `ingest_corpus`; `window:5` by default.
            min_count: The frequency cut-off that corpus models use by default: 5. Search uses every word.
            append: Add to the documents `name`, with their relations and tokenizer.
            format: The file format. Detected by default. In `text`, each line is a document.
            encoding: The text encoding, such as `cp932`. Detected by default.
            sheet: A workbook's sheet, by name or 1-based number.
            tokenizer: The tokenizer. Detected from the text by default.
            pos: The parts of speech to keep; `content` by default. Numbers are always indexed.
            stopwords: A file of words to drop, in place of the built-in list.
            lexicon: Sources or files whose words the tokenizer keeps unsplit.
            phrases: Discover compounds and collocations, and keep each as one word.
            replace: Overwrite an existing object of the same name.
            workers: The number of cores to use; all by default.
            memory: The memory limit, such as `8GB`; 80% of the free memory by default.

        Returns:
            The source. Its `summary` says what was read and skipped.
        """
        from simstore.sources.documents.ingest import ingest_documents

        return ingest_documents(
            self._database,
            paths,
            name=name,
            id=id,
            title=title,
            column=column,
            relation=relation,
            min_count=min_count,
            append=append,
            format=format,
            encoding=encoding,
            sheet=sheet,
            tokenizer=tokenizer,
            pos=pos,
            stopwords=stopwords,
            lexicon=lexicon,
            phrases=phrases,
            replace=replace,
            workers=workers,
            memory=memory,
        )

    def ingest_thesaurus(
        self,
        paths: Paths,
        *,
        name: str | None = None,
        format: ThesaurusFormat | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        columns: ColumnSelection | None = None,
        hierarchy: str | Sequence[str] | None = None,
        keep_case: bool = False,
        replace: bool = False,
    ) -> Source:
        """Read a classification, a table of links, a wordnet or groups of synonyms.

        Args:
            paths: Files, directories or archives, plain or compressed, or tables in memory. `-` is stdin.
            name: The source's name; the first file's name without its suffixes by default.
            format: The file format. Detected by default, except that rows of synonyms need `groups`.
            encoding: The text encoding, such as `cp932`. Detected by default.
            sheet: A workbook's sheet, by name or 1-based number.
            columns: The table columns to read, by name or 1-based number.
            hierarchy: The relations that point to a parent, if they are not hypernym, is_a or a similar name.
            keep_case: Do not fold case, so that `Apple` and `apple` are different words.
            replace: Overwrite an existing object of the same name.

        Returns:
            The source. Its `summary` says what was read and skipped.
        """
        from simstore.sources.thesaurus.ingest import ingest_thesaurus

        return ingest_thesaurus(
            self._database,
            paths,
            name=name,
            format=format,
            encoding=encoding,
            sheet=sheet,
            columns=columns,
            hierarchy=hierarchy,
            keep_case=keep_case,
            replace=replace,
        )

    def ingest_union(self, *sources: str, name: str, replace: bool = False) -> Source:
        """Join thesauri into one graph, in which they are connected through their shared words.

        Args:
            sources: Two or more thesauri of the store. The union is a copy of their current content.
            name: The name of the new thesaurus.
            replace: Overwrite a source of the same name.

        Returns:
            The source. Its nodes have the keys `SOURCE:KEY`.
        """
        from simstore.sources.thesaurus.union import ingest_union

        return ingest_union(self._database, *sources, name=name, replace=replace)

    def ingest_vectors(
        self,
        paths: Paths,
        *,
        words: WordList | None = None,
        name: str | None = None,
        limit: int | None = None,
        format: VectorFormat | None = None,
        encoding: str | None = None,
        keep_case: bool = False,
        replace: bool = False,
    ) -> Source:
        """Read word vectors in word2vec or GloVe format.

        If two words are equal after normalisation, the first keeps its vector.

        Args:
            paths: Files, directories or archives, plain or compressed, or tables in memory. `-` is stdin.
            words: If `paths` is a two-dimensional array, the word of each row.
            name: The source's name; the first file's name without its suffixes by default.
            limit: Read only the first `limit` vectors.
            format: The file format. Detected from the content by default.
            encoding: The text encoding, such as `cp932`. Detected by default.
            keep_case: Do not fold case, so that `Apple` and `apple` are different words.
            replace: Overwrite an existing object of the same name.

        Returns:
            The source. Its `summary` says what was read and skipped.
        """
        from simstore.sources.embeddings.ingest import ingest_vectors

        return ingest_vectors(
            self._database,
            paths,
            name=name,
            words=words,
            limit=limit,
            format=format,
            encoding=encoding,
            keep_case=keep_case,
            replace=replace,
        )

    def ingest_encoder(
        self,
        model: AnyPath = DEFAULT_ENCODER,
        *,
        vocabulary: Paths,
        name: str | None = None,
        replace: bool = False,
        workers: int | None = None,
        memory: str | None = None,
        scheduler: str | None = None,
    ) -> Source:
        """Embed a vocabulary with a pretrained encoder, and build a cosine model that scores any string.

        Args:
            model: A Hugging Face model id, or a directory. A transformer requires the `onnx` extra.
            vocabulary: The sources or word lists whose words get stored vectors and neighbours.
            name: The name of both the source and the model; the last component of `model` by default.
            replace: Overwrite sources and models that have the demo's names.
            workers: The number of cores to use; all by default.
            memory: The memory limit, such as `8GB`; 80% of the free memory by default.
            scheduler: The address of a Dask scheduler to run the tasks on.

        Returns:
            The source. Its `summary` names the encoder's revision and counts the skipped words.
        """
        from simstore.measures.dense.command import ingest_and_solve_encoder

        return ingest_and_solve_encoder(
            self._database,
            model,
            vocabulary,
            name=name,
            replace=replace,
            workers=workers,
            memory=memory,
            scheduler=scheduler,
        )

    def ingest_gold(
        self,
        paths: Paths,
        *,
        name: str | None = None,
        format: GoldFormat | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        columns: ColumnSelection | None = None,
        replace: bool = False,
    ) -> list[Source]:
        """Read rated pairs, lists of a word's synonyms or associates, or relevance judgments.

        With the format `qrels`, `paths` is a file of queries followed by BEIR or TREC judgments.

        Args:
            paths: Files, directories or archives, plain or compressed, or tables in memory. `-` is stdin.
            name: The source's name; the first file's name without its suffixes by default.
            format: The file format. Detected from the content by default.
            encoding: The text encoding, such as `cp932`. Detected by default.
            sheet: A workbook's sheet, by name or 1-based number.
            columns: The table columns to read, by name or 1-based number.
            replace: Overwrite an existing object of the same name.

        Returns:
            The new gold sets. A file that rates both similarity and association gives two: NAME_similarity
            and NAME_association.
        """
        from simstore.sources.gold.ingest import ingest_gold

        return ingest_gold(
            self._database,
            paths,
            name=name,
            format=format,
            encoding=encoding,
            sheet=sheet,
            columns=columns,
            replace=replace,
        )

    def ingest_variants(
        self,
        paths: Paths,
        *,
        name: str | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        columns: ColumnSelection | None = None,
        replace: bool = False,
    ) -> Source:
        """Read your own table of `variant, word`. Every model's lookups use it at once.

        Args:
            paths: Files, directories or zip archives, plain or compressed. `-` is standard input.
            name: The source's name; the first file's name without its suffixes by default.
            encoding: The text encoding, such as `cp932`. Detected by default.
            sheet: A workbook's sheet, by name or 1-based number.
            columns: The table columns to read, by name or 1-based number.
            replace: Overwrite an existing object of the same name.

        Returns:
            The new source. Pass its name as `variants` to `ingest_corpus` to merge the spellings' counts.
        """
        from simstore.sources.variants import ingest_variants

        return ingest_variants(
            self._database, paths, name=name, encoding=encoding, sheet=sheet, columns=columns, replace=replace
        )

    def tokenize(
        self,
        path: TableInput | None = None,
        *,
        text: Texts | None = None,
        column: str | int | None = None,
        id: str | int | None = None,
        like: str | None = None,
        all: bool = False,
        format: CorpusFormat | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        tokenizer: TokenizerName | None = None,
        pos: PosFilter | None = None,
        stopwords: WordList | None = None,
        lexicon: Paths = (),
        keep_case: bool = False,
        workers: int | None = None,
    ) -> ArrowTable:
        """Split a table's text column, or a file's lines, into words.

        Args:
            path: The input file, or a table in memory.
            text: A string, a list of strings or a Series, in place of `path`.
            column: The text column, by name or 1-based number.
            id: The column to copy to the result; by default the one named id, else the line number.
            like: A source whose tokenizer to use, so that the words match its models.
            all: Also return the tokens that the tokenizer drops, and add a column `kept`.
            format: The file format. Detected from the content by default.
            encoding: The text encoding, such as `cp932`. Detected by default.
            sheet: A workbook's sheet, by name or 1-based number.
            tokenizer: The tokenizer. Detected from the text by default.
            pos: The parts of speech to keep; `content` by default.
            stopwords: A file or list of words to drop, in place of the built-in list.
            lexicon: Sources or files whose words the tokenizer keeps unsplit.
            keep_case: Do not fold case, so that `Apple` and `apple` are different words.
            workers: The number of cores to use; all by default.

        Returns:
            Rows of `id, position, surface, word, pos`. Positions start at 1.
        """
        from simstore.sources.corpus.tokenize import tokenize_file

        return tokenize_file(
            self._database,
            path,
            text=text,
            column=column,
            id=id,
            like=like,
            all=all,
            format=format,
            encoding=encoding,
            sheet=sheet,
            tokenizer=tokenizer,
            pos=pos,
            stopwords=stopwords,
            lexicon=lexicon,
            keep_case=keep_case,
            workers=workers,
        )

    def solve(
        self,
        source: str,
        measure: str | Sequence[str] | None = None,
        *,
        name: str | None = None,
        top: int = 100,
        parameters: Mapping[str, object] | None = None,
        words: int | WordList | None = None,
        replace: bool = False,
        workers: int | None = None,
        memory: str | None = None,
        scheduler: str | None = None,
    ) -> ArrowTable:
        """Build a model of a source for each measure, and store each word's neighbours.

        Args:
            source: The source's name.
            measure: A measure's name, several names, or `all`; the default measure of the source's kind if
                None.
            name: The model's name; SOURCE_MEASURE by default.
            top: The number of neighbours to store for each word. 0 stores none.
            parameters: The measure's parameters, as `measures()` lists them.
            words: Store neighbours only for the N most frequent words, a file's words or a list. Any pair can
                still be scored.
            replace: Overwrite an existing object of the same name.
            workers: The number of cores to use; all by default.
            memory: The memory limit, such as `8GB`; 80% of the free memory by default.
            scheduler: The address of a Dask scheduler to run the tasks on.

        Returns:
            One row of `model, source, measure, words, top, seconds` for each model.
        """
        from simstore.measures.solve import solve_source

        return solve_source(
            self._database,
            source,
            measure,
            name=name,
            top=top,
            parameters=parameters,
            words=words,
            replace=replace,
            workers=workers,
            memory=memory,
            scheduler=scheduler,
        )

    def blend(
        self,
        *models: str,
        name: str,
        weights: str | Sequence[float] | None = None,
        fit: str | None = None,
        top: int | None = None,
        seed: int = 0,
        replace: bool = False,
        workers: int | None = None,
        memory: str | None = None,
        scheduler: str | None = None,
    ) -> ArrowTable:
        """Combine models into one, with equal, given or fitted weights.

        A blend's neighbours are selected from its parts' stored neighbours.

        Args:
            models: The names of two or more models.
            name: The blend's name.
            weights: One weight for each model; equal by default.
            fit: A gold set of rated pairs from which to learn the weights.
            top: The number of neighbours to store for each word; by default the parts' largest, up to 100.
            seed: The seed of all random sampling.
            replace: Overwrite an existing object of the same name.
            workers: The number of cores to use; all by default.
            memory: The memory limit, such as `8GB`; 80% of the free memory by default.
            scheduler: The address of a Dask scheduler to run the tasks on.

        Returns:
            The model's row, as from `solve`.
        """
        from simstore.measures.blend.command import blend_models

        return blend_models(
            self._database,
            *models,
            name=name,
            weights=weights,
            fit=fit,
            top=top,
            seed=seed,
            replace=replace,
            workers=workers,
            memory=memory,
            scheduler=scheduler,
        )

    def neighbors(
        self,
        *words: Texts,
        plus: str | Sequence[str] = (),
        minus: str | Sequence[str] = (),
        model: str | None = None,
        k: int | None = None,
        include_self: bool = False,
        min_score: float | None = None,
        among: WordList | None = None,
        by_sense: bool = False,
        context: str | None = None,
        exact: bool = False,
    ) -> ArrowTable:
        """Find the nearest words of each word.

        Args:
            words: The query words, or a list or Series of them. In a list, an unknown word gives a null row.
            plus: Words to add to each query word, for an analogy. The whole vocabulary is then scored.
            minus: Words to subtract from each query word.
            model: The model's name; the store's default model if None.
            k: The number of neighbours for each word; 10 by default.
            include_self: Rank the query word among its neighbours.
            min_score: Exclude neighbours with a lower score.
            among: The candidate neighbours: a source's name, a file or a list. The result is their exact top
                `k`.
            by_sense: Return one list for each sense of a word.
            context: A text that uses the word. Return the list of the sense that fits it best.
            exact: Accept only a word's stored or normalised spelling: no variant, dictionary form or phrase.

        Returns:
            Rows of `word, rank, neighbor, score`, or with `by_sense` or `context`, of `word, sense, rank,
            neighbor, score, relevance, label`.

        Raises:
            UnknownWordError: A word is not in the model's vocabulary.
        """
        single_words = [word for word in words if isinstance(word, str)]
        has_list, is_analogy = len(single_words) < len(words), bool(len(plus) or len(minus))
        if (has_list or is_analogy) and (by_sense or context is not None):
            raise SimstoreError(
                f"{format_option('by_sense', True)} and {format_option('context')} take single words, and no "
                f"{format_option('plus')} or {format_option('minus')}. Make separate calls."
            )
        if is_analogy:
            from simstore.query.analogy import find_analogies

            return self._convert_rows(
                find_analogies(
                    self._database,
                    *words,
                    plus=plus,
                    minus=minus,
                    exact=exact,
                    model=model,
                    k=k,
                    min_score=min_score,
                    among=among,
                )
            )
        if has_list:
            from simstore.query.neighbor_lists import find_neighbors_of_list

            return self._convert_rows(
                find_neighbors_of_list(
                    self._database,
                    words,
                    exact=exact,
                    model=model,
                    k=k,
                    include_self=include_self,
                    min_score=min_score,
                    among=among,
                )
            )
        from simstore.query.neighbors import find_neighbors

        if by_sense or context is not None:
            from simstore.query.sense_neighbors import find_sense_neighbors

            return self._convert_rows(
                find_sense_neighbors(
                    self._database,
                    *single_words,
                    model=model,
                    k=k,
                    include_self=include_self,
                    min_score=min_score,
                    among=among,
                    context=context,
                    exact=exact,
                )
            )
        return self._convert_rows(
            find_neighbors(
                self._database,
                *single_words,
                model=model,
                k=k,
                include_self=include_self,
                min_score=min_score,
                among=among,
                exact=exact,
            )
        )

    def senses(self, word: str, *, model: str | None = None) -> ArrowTable:
        """List a word's senses in the dictionaries and thesauri that a model depends on.

        Args:
            word: The query word.
            model: The model's name; the store's default model if None.

        Returns:
            Rows of `sense, label`.

        Raises:
            UnknownWordError: The word is not in the model's vocabulary.
        """
        from simstore.query.senses import list_senses

        return self._convert_rows(list_senses(self._database, word, model=model))

    def resolve(self, *words: str, model: str | None = None, exact: bool = False) -> ArrowTable:
        """Show how a lookup resolves each word.

        Args:
            words: The words or phrases.
            model: The model's name; the store's default model if None.
            exact: Accept only a word's stored or normalised spelling: no variant, dictionary form or phrase.

        Returns:
            Rows of `word, step, resolved, weight`: one for each part of a phrase, and one for any other word.
            An unknown word has nulls.
        """
        from simstore.query.resolver import list_resolutions

        return self._convert_rows(list_resolutions(self._database, *words, model=model, exact=exact))

    def similarity(self, a: str, b: str, *, model: str | None = None, exact: bool = False) -> float:
        """Score one pair.

        Args:
            a: The query word.
            b: The target word.
            model: The model's name; the store's default model if None.
            exact: Accept only a word's stored or normalised spelling: no variant, dictionary form or phrase.

        Returns:
            The score of `b` as a neighbour of `a`. Higher is closer.

        Raises:
            UnknownWordError: A word is not in the model's vocabulary.
        """
        from simstore.query.similarity import score_pair

        return score_pair(self._database, a, b, model=model, exact=exact)

    def similarities(
        self,
        pairs: TableInput,
        *,
        model: str | None = None,
        workers: int | None = None,
        format: TableFormat | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        columns: ColumnSelection | None = None,
        exact: bool = False,
    ) -> ArrowTable:
        """Score many pairs.

        Args:
            pairs: A table file, a DataFrame or an iterable of (word1, word2).
            model: The model's name; the store's default model if None.
            workers: The number of cores to use; all by default.
            format: The file format. Detected from the content by default.
            encoding: The text encoding, such as `cp932`. Detected by default.
            sheet: A workbook's sheet, by name or 1-based number.
            columns: The table columns to read, by name or 1-based number.
            exact: Accept only a word's stored or normalised spelling: no variant, dictionary form or phrase.

        Returns:
            Rows of `word1, word2, score` in input order. The score is null where a word is unknown.
        """
        from simstore.query.similarity import score_pairs

        return score_pairs(
            self._database,
            pairs,
            model=model,
            workers=workers,
            format=format,
            encoding=encoding,
            sheet=sheet,
            columns=columns,
            exact=exact,
        )

    def explain(
        self, a: str, b: str, *, model: str | None = None, k: int = 10, exact: bool = False
    ) -> ArrowTable:
        """Show why two words are similar.

        Args:
            a: The query word.
            b: The target word.
            model: The model's name; the store's default model if None.
            k: The maximum number of shared contexts.
            exact: Accept only a word's stored or normalised spelling: no variant, dictionary form or phrase.

        Returns:
            The shared contexts, the common ancestor, the alignment or a blend's parts, depending on the
            measure.

        Raises:
            UnknownWordError: A word is not in the model's vocabulary.
        """
        from simstore.query.similarity import explain_pair

        return explain_pair(self._database, a, b, model=model, k=k, exact=exact)

    def compare(
        self,
        word: str,
        other: str | None = None,
        *,
        model: str | Sequence[str] | None = None,
        k: int | None = None,
        exact: bool = False,
    ) -> ArrowTable:
        """Compare models on a pair, or on one word's neighbours.

        Args:
            word: The query word.
            other: The target word. If None, neighbours are compared.
            model: One or more model names; all models by default.
            k: The number of neighbours under each model; 10 by default.
            exact: Accept only a word's stored or normalised spelling: no variant, dictionary form or phrase.

        Returns:
            For a pair, `model, measure, score, rank`, with nulls where a word is unknown. For one word,
            `model, rank, neighbor, score`.
        """
        from simstore.query.compare import compare_models

        return self._convert_rows(compare_models(self._database, word, other, model=model, k=k, exact=exact))

    def evaluate(
        self,
        *golds: str,
        model: str | Sequence[str] | None = None,
        labels: TableInput | None = None,
        clustering: TableInput | None = None,
        scores: Paths = (),
        pseudo_words: str | None = None,
        thesaurus: str | None = None,
        agreement: bool = False,
        documents: str | None = None,
        rules: AnyPath | Iterable[AnyPath] = (),
        direction: Direction = "mean",
        k: int | None = None,
        sample: int | None = None,
        seed: int = 0,
        report: AnyPath | None = None,
        workers: int | None = None,
    ) -> ArrowTable:
        """Evaluate models and store the results in the view `evaluations`.

        Args:
            golds: The gold sets; all of them if none is named and no other evaluation is requested.
            model: One or more model names; all models by default.
            labels: A table of words or ids and their labels. Each model clusters the words, and is scored by
                the adjusted Rand index and purity.
            clustering: Score this against `labels`: a stored clustering's name, or a table of words or ids
                and their clusters.
            scores: Files of `word1, word2, score` from other systems, to evaluate beside the models.
            pseudo_words: A corpus on which to run Lee's pseudo-word test.
            thesaurus: A thesaurus whose neighbours to compare with each model's.
            agreement: Compare the models' neighbours with each other.
            documents: A source from `ingest_documents` to search, for gold sets of relevance judgments.
            rules: Solr synonyms files to evaluate on `documents`. Models are then evaluated only if named.
            direction: How to combine an asymmetric measure's two scores; `forward` is word1 to word2.
            k: The number of neighbours; by default 100 for word lists and pseudo-words, else 10.
            sample: The number of query words; by default all of a word list, else 1,000.
            seed: The seed of all random sampling.
            report: A path for a self-contained HTML report.
            workers: The number of cores to use; all by default.

        Returns:
            The rows that were added to `evaluations`.
        """
        if labels is not None or clustering is not None:
            from simstore.apps.clustering.evaluate import evaluate_clusterings

            other_options = {
                "golds": golds,
                "scores": scores,
                "pseudo_words": pseudo_words,
                "thesaurus": thesaurus,
                "agreement": agreement,
                "k": k,
                "sample": sample,
                "documents": documents,
                "rules": rules,
            }
            return evaluate_clusterings(
                self._database, labels, clustering, model=model, report=report, other_options=other_options
            )
        from simstore.evaluation.evaluate import evaluate_models

        return evaluate_models(
            self._database,
            *golds,
            model=model,
            scores=scores,
            pseudo_words=pseudo_words,
            thesaurus=thesaurus,
            agreement=agreement,
            documents=documents,
            rules=rules,
            direction=direction,
            k=k,
            sample=sample,
            seed=seed,
            report=report,
            workers=workers,
        )

    def tune(
        self, documents: str, *, gold: str, model: str | Sequence[str] | None = None, seed: int = 0
    ) -> ArrowTable:
        """Fit the ranking of `search` to relevance judgments. `search` then accepts the model `tuned`.

        Args:
            documents: A source from `ingest_documents`.
            gold: A gold set of relevance judgments.
            model: One or more models to match words with; the default model, if any, by default.
            seed: The seed of the folds and of the paired test.

        Returns:
            The rows that were added to `evaluations`. Those of the model `tuned` are cross-validated.
        """
        from simstore.evaluation.retrieval.tuning import tune_ranking

        return tune_ranking(self._database, documents, gold=gold, model=model, seed=seed)

    def sweep(
        self,
        source: str,
        measure: str | Sequence[str] | None = None,
        *,
        gold: str,
        parameters: Mapping[str, object] | None = None,
        direction: Direction = "mean",
        seed: int = 0,
        workers: int | None = None,
        memory: str | None = None,
    ) -> ArrowTable:
        """Rank combinations of parameter values by Spearman correlation with rated pairs. Nothing is stored.

        Args:
            source: The source's name.
            measure: A measure's name, several names, or `all`; the default measure of the source's kind if
                None.
            gold: A gold set of rated pairs.
            parameters: The values to try for each parameter, as lists.
            direction: How to combine an asymmetric measure's two scores; `forward` is word1 to word2.
            seed: The seed of all random sampling.
            workers: The number of cores to use; all by default.
            memory: The memory limit, such as `8GB`; 80% of the free memory by default.

        Returns:
            One row for each combination, ordered on the pairs that all cover. In the first row, `held_out` is
            the cross-validated correlation of this selection procedure, and `command` builds the model.
        """
        from simstore.evaluation.sweep import sweep_parameters

        return sweep_parameters(
            self._database,
            source,
            measure,
            gold=gold,
            parameters=parameters,
            direction=direction,
            seed=seed,
            workers=workers,
            memory=memory,
        )

    def report(self, *golds: str, model: str | Sequence[str] | None = None) -> str:
        """Render the stored evaluations as one self-contained HTML page. The store is only read.

        Args:
            golds: The gold sets to include; all by default.
            model: The models to include; all by default.

        Returns:
            The HTML text.
        """
        from simstore.evaluation.report.sections import render_report

        return render_report(self._database, *golds, model=model)

    def search(
        self,
        documents: str,
        text: str | None = None,
        *,
        queries: AnyPath | Mapping[str, str] | Iterable[str] | None = None,
        model: str | None = None,
        baseline: bool = False,
        k: int = 10,
        encoding: str | None = None,
    ) -> ArrowTable:
        """Rank documents for a query, counting similar words as fractional matches.

        The first call loads the index. It stays in memory as long as this `Store`, and follows any change.

        Args:
            documents: A source from `ingest_documents`.
            text: The query.
            queries: In place of `text`: a file, DataFrame or list of queries, or a mapping from id to query.
            model: A model's name, or `tuned` for the result of `tune`; by default the default model.
            baseline: Rank by plain BM25.
            k: The maximum number of documents for each query.
            encoding: The text encoding of the file `queries`. Detected by default.

        Returns:
            Rows of `query_id, rank, id, score, alignment, title`. `title` falls back on the text.
        """
        from simstore.apps.search.documents import search_documents

        return search_documents(
            self._database,
            documents,
            text,
            queries=queries,
            model=model,
            baseline=baseline,
            k=k,
            encoding=encoding,
        )

    def expand(
        self,
        query: str,
        *,
        model: str | None = None,
        k: int = 5,
        min_weight: float = 0,
        among: WordList | None = None,
        broader: bool = False,
        thesaurus: str | None = None,
    ) -> ArrowTable:
        """List weighted alternatives for each word of a search query.

        Args:
            query: The search query, as a user would type it.
            model: The model's name; the store's default model if None.
            k: The maximum number of alternatives for each word.
            min_weight: Exclude alternatives with a lower weight, from 0 to 1.
            among: The candidate neighbours: a source's name, a file or a list of words.
            broader: Return hypernyms from a thesaurus in place of neighbours.
            thesaurus: The thesaurus for `broader`; by default the model's own, else all in the store.

        Returns:
            Rows of `word, rank, alternative, weight`. Each content word or number has itself at rank 0.
        """
        from simstore.apps.search.expand import expand_query

        return self._convert_rows(
            expand_query(
                self._database,
                query,
                model=model,
                k=k,
                min_weight=min_weight,
                among=among,
                broader=broader,
                thesaurus=thesaurus,
            )
        )

    def lucene_query(
        self,
        query: str,
        *,
        field: str | None = None,
        require_all: bool = False,
        model: str | None = None,
        k: int = 5,
        min_weight: float = 0,
        among: WordList | None = None,
        broader: bool = False,
        thesaurus: str | None = None,
    ) -> str:
        """Expand a search query as `expand` does, in Lucene syntax.

        Args:
            query: The search query, as a user would type it.
            field: The field to search.
            require_all: Join the query's words with AND in place of OR.
            model: The model's name; the store's default model if None.
            k: The maximum number of alternatives for each word.
            min_weight: Exclude alternatives with a lower weight, from 0 to 1.
            among: The candidate neighbours: a source's name, a file or a list of words.
            broader: Return hypernyms from a thesaurus in place of neighbours.
            thesaurus: The thesaurus for `broader`; by default the model's own, else all in the store.

        Returns:
            The query string.
        """
        from simstore.apps.search.expand import build_lucene_query

        return build_lucene_query(
            self._database,
            query,
            field=field,
            require_all=require_all,
            model=model,
            k=k,
            min_weight=min_weight,
            among=among,
            broader=broader,
            thesaurus=thesaurus,
        )

    def match(
        self,
        text: str,
        examples: WordList,
        *,
        model: str | None = None,
        k: int = 10,
        workers: int | None = None,
        format: TableFormat | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        columns: ColumnSelection | None = None,
    ) -> ArrowTable:
        """Rank example sentences by their similarity to a text.

        Content words are aligned one to one to maximise the total weight. The same words in any order score
        1.

        Args:
            text: The query sentence.
            examples: A file, a DataFrame, a list of sentences or a list of (sentence, translation).
            model: The model's name; the store's default model if None.
            k: The number of examples to return.
            workers: The number of cores to use; all by default.
            format: The file format. Detected from the content by default.
            encoding: The text encoding, such as `cp932`. Detected by default.
            sheet: A workbook's sheet, by name or 1-based number.
            columns: The table columns to read, by name or 1-based number.

        Returns:
            Rows of `rank, score, line, example, translation, alignment`.
        """
        from simstore.apps.search.match import match_examples

        return self._convert_rows(
            match_examples(
                self._database,
                text,
                examples,
                model=model,
                k=k,
                workers=workers,
                format=format,
                encoding=encoding,
                sheet=sheet,
                columns=columns,
            )
        )

    def join(
        self,
        left: TableInput | Sequence[str],
        right: TableInput | Sequence[str],
        *,
        on: str | int | None = None,
        right_on: str | int | None = None,
        id: str | int | None = None,
        right_id: str | int | None = None,
        model: str | None = None,
        k: int = 1,
        min_score: float = 0.0,
        encoding: str | None = None,
        sheet: str | int | None = None,
        right_sheet: str | int | None = None,
        workers: int | None = None,
    ) -> ArrowTable:
        """Match each row of a table with the rows of another whose text is closest in meaning.

        Args:
            left: A file, a DataFrame or a list of texts.
            right: The same, in which to find each left row's matches.
            on: The text column, by name or 1-based number. Detected by default.
            right_on: The text column of `right`; `on` by default.
            id: The id column of `left`. Detected by default, or else rows are numbered.
            right_id: The id column of `right`, likewise.
            model: The model's name; by default the store's default model, if it has one.
            k: The maximum number of matches for each left row.
            min_score: Exclude matches with a lower score, from 0 to 1.
            encoding: The text encoding, such as `cp932`. Detected by default.
            sheet: The sheet of the workbook `left`, by name or 1-based number.
            right_sheet: The sheet of the workbook `right`.
            workers: The number of cores to use; all by default.

        Returns:
            Rows of `left_id, rank, right_id, score, left_text, right_text, alignment`. A left row without a
            match has one row, with nulls.
        """
        from simstore.apps.texts.join import join_tables

        return self._convert_rows(
            join_tables(
                self._database,
                left,
                right,
                on=on,
                right_on=right_on,
                id=id,
                right_id=right_id,
                model=model,
                k=k,
                min_score=min_score,
                encoding=encoding,
                sheet=sheet,
                right_sheet=right_sheet,
                workers=workers,
            )
        )

    def concordance(
        self, word: str, other: str | None = None, *, documents: str, k: int = 20, width: int = 30
    ) -> ArrowTable:
        """Show a word, or a pair of words, in the documents that have it.

        Args:
            word: A word or a phrase. Every inflected form is found.
            other: A second word. Each document that has both gives one row, for their closest occurrences.
            documents: A source from `ingest_documents`.
            k: The maximum number of rows, which are in document order.
            width: The characters of context on each side.

        Returns:
            Rows of `id, before, word, after`; with `other`, `id, before, first, between, second, after`.
        """
        from simstore.apps.texts.concordance import find_concordance

        return self._convert_rows(
            find_concordance(self._database, word, other, documents=documents, k=k, width=width)
        )

    def cluster(
        self,
        words: WordList | None = None,
        *,
        documents: str | None = None,
        model: str | None = None,
        clusters: int | None = None,
        linkage: Linkage = "paris",
        k: int | None = None,
        min_count: float | None = None,
        counts: str | None = None,
        svg: AnyPath | None = None,
        newick: AnyPath | None = None,
        as_thesaurus: str | None = None,
        name: str = "latest",
        replace: bool = False,
        save: bool = True,
        format: TableFormat | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        columns: ColumnSelection | None = None,
    ) -> ArrowTable:
        """Cluster a list of words, a model's whole vocabulary, or documents.

        Args:
            words: A list or a file, clustered from the scores of all its pairs. If None, the vocabulary is
                clustered from its stored neighbours.
            documents: A source from `ingest_documents` to cluster, with only `model` and `clusters`.
            model: The model's name; the store's default model if None.
            clusters: The number of clusters; by default √n for n words, and √(n/2) for n documents.
            linkage: The merge criterion. `complete` and `single` need `words`.
            k: Without `words`, the number of neighbours that link each word; 50 by default.
            min_count: Exclude words with a lower frequency.
            counts: The corpus whose frequencies `min_count` uses; the model's own source by default.
            svg: A path for the dendrogram.
            newick: A path for the tree in Newick notation.
            as_thesaurus: Store the tree as a thesaurus source of this name.
            name: The clustering's name in the view `clusters`.
            replace: Overwrite an existing object of the same name.
            save: Store the rows in the view `clusters`.
            format: The file format. Detected from the content by default.
            encoding: The text encoding, such as `cp932`. Detected by default.
            sheet: A workbook's sheet, by name or 1-based number.
            columns: The table columns to read, by name or 1-based number.

        Returns:
            Rows of `word, cluster`. Cluster 1 is the largest, and each cluster's most central words come
            first. For `documents`, rows of `id, cluster, label`, which are not stored.
        """
        if documents is not None:
            from simstore.apps.clustering.documents import cluster_documents

            word_options = {
                "linkage": linkage != "paris",
                "name": name != "latest",
                "words": words,
                "k": k,
                "min_count": min_count,
                "counts": counts,
                "svg": svg,
                "newick": newick,
                "as_thesaurus": as_thesaurus,
                "replace": replace,
                "format": format,
                "encoding": encoding,
                "sheet": sheet,
                "columns": columns,
            }
            return cluster_documents(
                self._database, documents, model=model, clusters=clusters, word_options=word_options
            )
        from simstore.apps.clustering.cluster import cluster_words

        return cluster_words(
            self._database,
            words,
            model=model,
            clusters=clusters,
            linkage=linkage,
            k=k,
            min_count=min_count,
            counts=counts,
            svg=svg,
            newick=newick,
            as_thesaurus=as_thesaurus,
            name=name,
            replace=replace,
            save=save,
            format=format,
            encoding=encoding,
            sheet=sheet,
            columns=columns,
        )

    def classify(
        self,
        labels: TableInput,
        words: WordList | None = None,
        *,
        texts: TableInput | Sequence[str] | None = None,
        documents: str | None = None,
        id: str | int | None = None,
        column: str | int | None = None,
        model: str | None = None,
        k: int = 5,
        format: TableFormat | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        columns: ColumnSelection | None = None,
    ) -> ArrowTable:
        """Label each word or text by the weighted vote of its nearest labelled words or texts.

        A word never votes for itself, so classifying the labelled words is a leave-one-out test.

        Args:
            labels: A mapping from word to label, a list of (word, label), a DataFrame or a file.
            words: A list or a file; by default every word of the model that has no label.
            texts: In place of `words`: a list, file or table of texts. `labels` then has texts.
            documents: In place of `words`: a source from `ingest_documents`. `labels` has its ids, or texts.
            id: The id column of `texts`. Detected by default, or else rows are numbered.
            column: The text column of `texts`. Detected by default.
            model: The model's name; the store's default model if None.
            k: The number of labelled words or texts that vote.
            format: The file format. Detected from the content by default.
            encoding: The text encoding, such as `cp932`. Detected by default.
            sheet: A workbook's sheet, by name or 1-based number.
            columns: The table columns to read, by name or 1-based number.

        Returns:
            Rows of `word, label, confidence, neighbors`, with nulls for a word that gets no vote. For
            texts, rows of `id, label, confidence, neighbors, text`.
        """
        from simstore.apps.classification.classify import classify_items

        return self._convert_rows(
            classify_items(
                self._database,
                labels,
                words,
                texts=texts,
                documents=documents,
                id=id,
                column=column,
                model=model,
                k=k,
                format=format,
                encoding=encoding,
                sheet=sheet,
                columns=columns,
            )
        )

    def word_map(self, words: WordList, *, model: str | None = None, k: int | None = None) -> ArrowTable:
        """Compute two-dimensional coordinates in which similar words are close. Jupyter draws the result.

        Args:
            words: A list, a table or a file. With their neighbours, at most 500 words.
            model: The model's name; the store's default model if None.
            k: The number of neighbours to add for each word; by default 20 for one word, and 0 for several.

        Returns:
            Rows of `word, x, y, is_query`. Unknown words are omitted with a warning.
        """
        from simstore.apps.word_map import compute_word_map

        return compute_word_map(self._database, words, model=model, k=k)

    def synonyms(
        self,
        source: str,
        *,
        thesauri: str | Iterable[str] = (),
        min_confidence: float = 0.8,
        format: SynonymFormat | None = None,
        to: AnyPath | None = None,
        boosts: bool = False,
        review: AnyPath | None = None,
        accepted_only: bool = False,
        encoding: str | None = None,
        workers: int | None = None,
    ) -> ArrowTable:
        """Mine spelling variants, abbreviations and aliases from a source's text.

        The result replaces the source's rows in the view `synonyms`.

        Args:
            source: The name of a corpus, or of a source with documents.
            thesauri: The names of thesauri. A pair is taken if the text uses both words alike.
            min_confidence: Exclude pairs with a lower confidence, from 0 to 1.
            format: Also write the pairs as rules, or the variants as a table. `solr` if only `to` is set.
            to: The output path; standard output by default.
            boosts: For `solr` and `querqy`, weight each synonym by its confidence.
            review: A CSV file of verdicts. Accepted pairs are always included, and rejected pairs never.
            accepted_only: Exclude pairs that have no verdict in `review`.
            encoding: The encoding of `review`. Detected by default.
            workers: The number of cores to use; all by default.

        Returns:
            `word, synonym, kind, confidence, evidence`, with a row for each direction that expands.
        """
        from simstore.apps.synonyms.command import mine_synonyms

        return mine_synonyms(
            self._database,
            source,
            thesauri=thesauri,
            min_confidence=min_confidence,
            format=format,
            to=to,
            boosts=boosts,
            review=review,
            accepted_only=accepted_only,
            encoding=encoding,
            workers=workers,
        )

    def export(
        self,
        model: str | None = None,
        *,
        format: ExportFormat,
        to: AnyPath | None = None,
        words: WordList | None = None,
        among: WordList | None = None,
        k: int | None = None,
        min_score: float | None = None,
        mutual: bool = False,
        min_count: float | None = None,
        counts: str | None = None,
        review: AnyPath | None = None,
        accepted_only: bool = False,
        encoding: str | None = None,
        dim: int | None = None,
    ) -> ArrowTable:
        """Write a model as synonym rules, pairs, a matrix or word vectors.

        Args:
            model: The model's name; the store's default model if None.
            format: The output format.
            to: The output path; standard output by default.
            words: Export only these words: a list or a file.
            among: The candidate neighbours: a source's name, a file or a list of words.
            k: The number of neighbours for each word; 10 by default.
            min_score: Exclude neighbours with a lower score.
            mutual: Keep a pair only if each word is among the other's `k` nearest.
            min_count: Exclude words with a lower frequency.
            counts: The corpus whose frequencies `min_count` uses; the model's own source by default.
            review: A CSV file of verdicts. Accepted pairs are always written, and rejected pairs never.
            accepted_only: Exclude pairs that have no verdict in `review`.
            encoding: The encoding of `review`. Detected by default.
            dim: For word2vec, the number of dimensions to reduce sparse vectors to; 300 by default.

        Returns:
            The exported pairs as `word, rank, neighbor, score`, or the words of a matrix or of vectors.
        """
        from simstore.apps.export.command import export_model

        return export_model(
            self._database,
            model,
            format=format,
            to=to,
            words=words,
            among=among,
            k=k,
            min_score=min_score,
            mutual=mutual,
            min_count=min_count,
            counts=counts,
            review=review,
            accepted_only=accepted_only,
            encoding=encoding,
            dim=dim,
        )

    def matrix(self, model: str | None = None, which: MatrixName = "S") -> MatrixResult:
        """Load one of a model's Parquet files as a SciPy CSR array.

        Args:
            model: The model's name; the store's default model if None.
            which: `S` holds the stored neighbours and each word's score with itself; a missing cell is not
                stored, which does not mean a score of 0. `A` and `C` hold the vectors, if the model has them.

        Returns:
            `(matrix, words, columns)`: the array, its row labels and its column labels.
        """
        from simstore.storage.matrices import load_matrix

        return load_matrix(self._database, model, which)

    def sql(
        self,
        query: str,
        values: Sequence[object] = (),
        *,
        tables: Mapping[str, TableData] | None = None,
        write: bool = False,
    ) -> ArrowTable:
        """Run a query in DuckDB's SQL dialect.

        Args:
            query: The SQL text.
            values: The values of its `?` placeholders.
            tables: DataFrames, Arrow tables or records, by the name under which the query reads them.
            write: Allow the query to create and change your own tables, views and macros.

        Returns:
            The result of the last statement.
        """
        from simstore.storage.user_sql import run_user_sql

        return run_user_sql(self._database, query, values, tables=tables, write=write)

    def info(self, name: str | None = None) -> ArrowTable:
        """List the sources and models, or describe one.

        Args:
            name: A source or model to describe.

        Returns:
            One row for each source and model or, with `name`, rows of `type, key, value`.
        """
        from simstore.storage.inventory import describe_store

        return self._convert_rows(describe_store(self._database, name))

    def measures(self) -> ArrowTable:
        """List the measures that `solve` can run, plug-ins included.

        Returns:
            Rows of `measure, kinds, parameters, formula, citation`.
        """
        from simstore.measures.listing import list_measures

        return self._convert_rows(list_measures())

    def default(self, model: str | None = None) -> str:
        """Get or set the default model.

        Args:
            model: The new default. If None, the default is unchanged.

        Returns:
            The default model's name.
        """
        from simstore.storage.inventory import select_default_model

        return select_default_model(self._database, model)

    def refresh(
        self, *names: str, workers: int | None = None, memory: str | None = None, scheduler: str | None = None
    ) -> ArrowTable:
        """Rebuild models from their recorded parameters.

        Args:
            names: The models to rebuild; by default every model that is stale or lacks a Parquet file.
            workers: The number of cores to use; all by default.
            memory: The memory limit, such as `8GB`; 80% of the free memory by default.
            scheduler: The address of a Dask scheduler to run the tasks on.

        Returns:
            One row for each rebuilt model, as from `solve`.
        """
        from simstore.measures.refresh import refresh_models

        return refresh_models(self._database, *names, workers=workers, memory=memory, scheduler=scheduler)

    def drop(self, name: str, *, cascade: bool = False, type: ObjectType | None = None) -> list[str]:
        """Delete a source or a model.

        Args:
            name: The name of the source or model.
            cascade: Also delete the models that are built from it.
            type: Which to delete, if `name` is both a source and a model.

        Returns:
            The names of the deleted sources and models.
        """
        from simstore.storage.inventory import drop_object

        return drop_object(self._database, name, cascade=cascade, type=type)

    def check(self, *, compact: bool = False) -> ArrowTable:
        """Find missing or damaged files.

        Args:
            compact: Afterwards, rewrite the database file to release unused disk space.

        Returns:
            Rows of `file, problem, remedy`; none if the store is intact.
        """
        from simstore.storage.check import check_store

        return self._convert_rows(check_store(self._database, compact=compact))

    def reading(self) -> AbstractContextManager[Connection]:
        """Keep one read-only DuckDB connection open for a `with` block.

        Lookups in the block are faster, since they do not reopen the database.
        """
        return self._database.open_connection()

    def sources(self) -> list[Source]:
        """Return every source, oldest first."""
        return self._database.list_sources()

    def models(self) -> list[Model]:
        """Return every model, oldest first."""
        return self._database.list_models()

    def source(self, name: str, *kinds: SourceKind) -> Source:
        """Return a source's record.

        Args:
            name: The source's name.
            kinds: If any are given, the source must be of one of these kinds.
        """
        return self._database.get_source(name, *kinds)

    def model(self, name: str | None = None) -> ModelResult:
        """Load a model into memory. It has its record's attributes and gensim's methods, and holds no lock.

        Args:
            name: The model's name; the store's default model if None.
        """
        from simstore.apps.loaded_model import LoadedModel

        return LoadedModel(self._database, name)

    def scratch(self) -> AbstractContextManager[Path]:
        """Create a temporary directory on the store's disk for a `with` block.

        It is deleted when the block ends or, if the process is killed, by the next command.
        """
        return self._database.open_scratch_directory()
