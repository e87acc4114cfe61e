"""Separate a wordnet's data from the programs, manuals and metadata that are distributed with it."""

import os
from collections.abc import Sequence
from pathlib import Path

from simstore.io.files import WORKBOOK_SUFFIXES, InputFile, split_inputs
from simstore.io.skipped import SkipCounter
from simstore.sources.wordnet.wndb import DATA_FILE_NAMES, is_wordnet_file
from simstore.types import Paths

_METADATA_FILE_NAMES = ("citation.bib", "index.toml")  # As in Open Multilingual Wordnet's archives.
_DATA_SUFFIXES = (".tsv", ".csv", ".tab", ".jsonl", ".parquet", ".xml", *WORKBOOK_SUFFIXES)


def exclude_package_files(files: Sequence[InputFile], paths: Paths, skipped: SkipCounter) -> list[InputFile]:
    """Return `files`, which were listed from `paths`, without those that only accompany a wordnet.

    A file that `paths` names is kept, and so is a table or an XML file in the same directory as data.noun.
    """
    raw_paths = [item for item in split_inputs(paths) if isinstance(item, str | os.PathLike)]
    input_paths = {_resolve_path(os.fspath(path)) for path in raw_paths}
    data_directories = {_resolve_path(file.label).parent for file in files if file.name in DATA_FILE_NAMES}
    # Princeton's distribution has its database in dict/, with bin/, doc/ and src/ as siblings.
    package_directories = data_directories | {
        directory.parent
        for directory in data_directories
        if directory.name == "dict" and not input_paths.isdisjoint(directory.parents)
    }

    def is_package_file(file: InputFile) -> bool:
        if (path := _resolve_path(file.label)) in input_paths:
            return False
        if path.parent in data_directories:
            return file.suffix not in _DATA_SUFFIXES and not is_wordnet_file(file, files)
        return file.name in _METADATA_FILE_NAMES or not package_directories.isdisjoint(path.parents)

    package_files = dict.fromkeys(filter(is_package_file, files))
    if len(package_files) == len(files):  # There is no wordnet for them to accompany.
        return list(files)
    for file in package_files:
        skipped.add_part("unused file", file.name)
    return [file for file in files if file not in package_files]


def _resolve_path(text: str) -> Path:
    """Return an absolute path, without following links: a label need not exist on disk."""
    return Path(
        os.path.normpath((Path(text).expanduser() if text.startswith("~/") else Path(text)).absolute())
    )
