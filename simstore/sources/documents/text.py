"""The text of documents as a corpus."""

from collections.abc import Iterator

import pyarrow as pa

from simstore.sources.documents.index import split_documents


def iter_document_text(documents: pa.Table) -> Iterator[str]:
    """Yield the `title, text` rows in parts of one task's size. A title is a line of its own."""
    for rows in split_documents(documents):
        fields = zip(rows["title"].to_pylist(), rows["text"].to_pylist(), strict=True)
        yield "\n".join(field for row in fields for field in row if field)
