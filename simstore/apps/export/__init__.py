"""Export of a model in other programs' file formats. The entry point is `command.export_model`."""

from typing import Literal

ExportFormat = Literal["solr", "elasticsearch", "querqy", "csv", "matrix", "mtx", "word2vec"]
