"""Select the files of a corpus that hold text."""

from simstore.io.files import InputFile
from simstore.io.skipped import SkipCounter

_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".bmp")


def exclude_images(files: list[InputFile], skipped: SkipCounter) -> list[InputFile]:
    """Omit and count the images among `files`, such as the illustrations in an Aozora Bunko archive.

    If there are only images, they are returned, so that reading them reports the error.
    """
    text_files = [file for file in files if file.suffix not in _IMAGE_SUFFIXES]
    if not text_files:
        return files
    for file in files:
        if file.suffix in _IMAGE_SUFFIXES:
            skipped.add_part("image", file.name)
    return text_files
