"""Loads a model's Parquet triples as a SciPy matrix."""

import json
from typing import NamedTuple, get_args

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy.sparse import csr_array

from simstore.errors import SimstoreError, format_command
from simstore.storage import MatrixName
from simstore.storage.database import Database
from simstore.storage.parquet import compute_checksum
from simstore.storage.staging import find_model_file
from simstore.storage.vocabulary import load_model_words
from simstore.types import CsrArray


class WordMatrix(NamedTuple):
    """A sparse matrix with its row and column labels."""

    matrix: CsrArray  # Shape (len(words), len(columns)).
    words: list[str]
    columns: list[str]


def load_matrix(database: Database, model: str | None = None, which: MatrixName = "S") -> WordMatrix:
    """Load the matrix `which` of `model`, or of the default model. It has one row for each word.

    "S" is square, and holds the stored neighbours' scores and each word's score with itself. A missing entry
    means that the pair is not stored, not that its score is 0. "A" and "C" hold the word vectors, and exist
    only for some measures.
    """
    with database.open_connection() as connection:
        record = database.get_model(model)
        file = find_model_file(connection, database.path, record.name, f"{which}.parquet")
        if which not in get_args(MatrixName) or not file.is_file():
            raise SimstoreError(
                f"Model {record.name!r} has no matrix {which!r}. "
                f"List its files with {format_command('info', record.name)}."
            )
        [checksums] = database.fetch_column("select files from _models where model_id = ?", [record.id])
        if compute_checksum(file) != json.loads(checksums).get(file.name):
            raise SimstoreError(
                f"{file} does not match the model {record.name!r}: another command rebuilt it during this "
                f"read, or it is damaged. Retry, or run {format_command('check')}."
            )
        words = load_model_words(database, record.id)["word"]
        with pa.OSFile(str(file)) as stream:
            row_labels, column_labels, values = pq.ParquetFile(stream).read().columns[:3]
    columns = words if which == "S" else column_labels.unique().sort()
    coordinates = pc.index_in(row_labels, words).to_numpy(), pc.index_in(column_labels, columns).to_numpy()
    matrix = csr_array((values.to_numpy(), coordinates), shape=(len(words), len(columns)))
    return WordMatrix(matrix, words.to_pylist(), columns.to_pylist())
