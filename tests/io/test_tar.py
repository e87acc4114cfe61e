"""Tar archives as input."""

import io
import tarfile

import pytest

from simstore.errors import InputError
from simstore.io.files import list_input_files
from tests.support.dictionary_samples import LMF
from tests.support.file_variants import write_file


def write_tar(path, files, compression=""):
    """A content of None is a symbolic link."""
    with tarfile.open(path, f"w:{compression}") as archive:
        for name, content in files.items():
            member, data = tarfile.TarInfo(name), (content or "").encode()
            member.size = len(data)
            if content is None:
                member.type, member.linkname = tarfile.SYMTYPE, "a.txt"
            archive.addfile(member, io.BytesIO(data))
    return path


@pytest.mark.parametrize("compression", ["", "gz", "bz2", "xz", "zst"])
def test_members_are_listed_once_in_name_order(tmp_path, compression):
    contents = {"./d/猫.txt": "猫\n" * 200_000, "d/a.txt": "a\n", "d/LICENSE": "free\n", "d/link": None}
    path = write_tar(tmp_path / "archive", contents, compression)
    files = list_input_files([path, path])
    assert [(file.name, b"".join(file.iter_chunks()).decode()) for file in files] == [
        ("a.txt", "a\n"),
        ("猫.txt", contents["./d/猫.txt"]),
    ]
    assert files[0].ignored_paths == (f"{path}/d/LICENSE", f"{path}/d/link")


@pytest.mark.parametrize("size", [514, 1024, 1100])
def test_truncated_archive_is_rejected(tmp_path, size):
    path = write_tar(tmp_path / "a.tar", {"a.txt": "first\n", "b.txt": "second\n"})
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(InputError, match="not a valid tar archive"):
        list_input_files(path)


def test_text_that_resembles_the_signature_is_not_an_archive(tmp_path):
    path = write_file(tmp_path, "a.txt", " " * 256 + "mustard\n")
    assert [file.path for file in list_input_files(path)] == [path]


def test_wordnet_package_is_ingested(store, tmp_path):
    contents = {"wn/wn.xml": LMF["wn.xml"], "wn/citation.bib": "@misc{a,\n}\n", "wn/README.md": "# Title\n"}
    source = store.ingest_thesaurus(write_tar(tmp_path / "wn.tar.xz", contents, "xz"))
    assert (source.name, source.summary["format"], source.summary["words"]) == ("wn", "lmf", 3)
