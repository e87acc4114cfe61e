"""Parse JSON and XML within the input limits, with line numbers in errors."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from simstore.errors import InputError, format_option
from simstore.io import limits
from simstore.io.files import InputFile

# Numbers are decoded as their source text, because 1e5 and 1.10 may be words.
_JSON_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_NESTING_PROBLEM = f"is nested deeper than the limit of {limits.MAX_NESTING_DEPTH} levels."


def read_json_lines(file: InputFile) -> Iterator[tuple[int, Any]]:
    """Yield (line number, value) for each non-blank line. JSON numbers are returned as strings."""
    for first_line_number, text in file.iter_blocks(1):
        lines = {
            number: line for number, line in enumerate(text.split("\n"), first_line_number) if line.strip()
        }
        if values := _parse_short_objects(lines.values()):
            yield from zip(lines, values, strict=True)
        else:
            yield from ((number, _parse_json(file, line, number)) for number, line in lines.items())


def _parse_short_objects(lines: Collection[str]) -> list[Any] | None:
    """Parse one object per line in a single call, which is much faster. Return None to parse line by line."""
    max_length = 2 * limits.MAX_NESTING_DEPTH  # A shorter line cannot exceed the nesting limit.
    if not all(len(line) <= max_length and line[0] == "{" and line[-1] == "}" for line in lines):
        return None
    text = f"[{','.join(lines)}]"
    with suppress(json.JSONDecodeError, RecursionError):
        values: list[Any] = _JSON_DECODER.decode(text)
        if len(values) == len(lines) and not _SURROGATE_ESCAPE.search(text):
            return values
    return None


def read_json_document(file: InputFile) -> Any:
    """Parse the entire file as one value. JSON numbers are returned as strings."""
    blocks, length = [], 0
    for _, text in file.iter_blocks():
        blocks.append(text)
        length += len(text)
        if length > limits.MAX_DOCUMENT_LENGTH:
            problem = f"is longer than the limit of {limits.MAX_DOCUMENT_LENGTH:,} characters."
            raise InputError(file, f"{problem} Save it as JSON Lines.")
    return _parse_json(file, "".join(blocks), 1)


def _parse_json(file: InputFile, text: str, line_number: int) -> Any:
    """Parse `text`, which starts at `line_number` of `file`."""
    try:
        value = _JSON_DECODER.decode(text)
        max_depth = limits.MAX_NESTING_DEPTH
        if (
            len(text) > 2 * max_depth
            and text.count("[") + text.count("{") > max_depth
            and _exceeds_nesting_limit(value)
        ):
            raise InputError(file, _NESTING_PROBLEM, line_number)
        if "\\u" in text and _SURROGATE_ESCAPE.search(text):
            json.dumps(value, ensure_ascii=False).encode()  # Raises on an unpaired surrogate.
    except json.JSONDecodeError as error:
        detail = f"{error.msg}: column {error.colno}"
        raise _make_syntax_error(file, "JSON", detail, line_number + error.lineno - 1) from None
    except RecursionError:
        raise InputError(file, _NESTING_PROBLEM, line_number) from None
    except UnicodeEncodeError:
        problem = r"contains an unpaired surrogate escape (\ud800 to \udfff). Remove it."
        raise InputError(file, problem, line_number) from None
    return value


def _exceeds_nesting_limit(value: Any) -> bool:
    containers = [value]  # The objects and arrays at the current depth.
    for _ in range(limits.MAX_NESTING_DEPTH):
        containers = [
            child
            for parent in containers
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not containers:
            return False
    return True


class _ElementCollector(TreeBuilder):
    """Moves each element with a tag in `tags` from its parent to `completed_elements` at its end tag."""

    def __init__(self, file: InputFile, tags: Collection[str]) -> None:
        super().__init__()
        self._file, self._tags = file, tags
        self._open_elements: list[Element] = []
        self.completed_elements: list[Element] = []

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        if len(self._open_elements) >= limits.MAX_NESTING_DEPTH:
            raise InputError(self._file, _NESTING_PROBLEM)
        element = super().start(tag, attributes)
        self._open_elements.append(element)
        return element

    def end(self, tag: str, /) -> Element:
        super().end(tag)
        element = self._open_elements.pop()
        if tag in self._tags:
            self.completed_elements.append(element)
            if self._open_elements:
                del self._open_elements[-1][-1]
        return element


def iter_xml_elements(file: InputFile, tags: Collection[str]) -> Iterator[Element]:
    """Yield each element with a tag in `tags`, in end-tag order, detached from its parent.

    No external DTD is loaded, and a file that declares entities raises `InputError`.
    """
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import XMLParser

    collector = _ElementCollector(file, tags)
    parser = XMLParser(target=collector)
    try:
        for _, text in file.iter_blocks(1):
            parser.feed(text)
            yield from collector.completed_elements
            collector.completed_elements.clear()
        parser.close()
        yield from collector.completed_elements
    except ParseError as error:
        raise _make_syntax_error(file, "XML", str(error).partition(":")[0], error.position[0]) from None
    except DefusedXmlException:
        problem = "declares XML entities, which are never loaded. Replace each reference with its text."
        raise InputError(file, problem) from None


def _make_syntax_error(file: InputFile, format_name: str, detail: str, line_number: int) -> InputError:
    hint = f"Fix the syntax, or specify another {format_option('format')}."
    return InputError(file, f"is not valid {format_name} ({detail}). {hint}", line_number)
