"""One file, on disk or in a zip, as bytes, text, rows, JSON, XML, YAML or csv. Faults name the file and the line."""

import csv
import io
import json
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError

from numpy.typing import NDArray

from ppsuite.errors import UserError
from ppsuite.images import read_image

MAX_BYTES = 2 << 30
MAX_YAML_BYTES = 4 << 20
MAX_YAML_VALUES = 1_000_000
#: zipfile raises RuntimeError for an encrypted member, and NotImplementedError, a kind of it, for an odd compression.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)

_YAML_TYPED = re.compile(r"^tag:yaml\.org,2002:(bool|int|float|timestamp|value)$")


@lru_cache(maxsize=16)
def _archive(path: Path, *version: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def archive(path: Path) -> zipfile.ZipFile:
    """The open zip. A forked process opens its own, because it would share the file position."""
    status = path.stat()
    return _archive(path, os.getpid(), status.st_mtime_ns, status.st_size)


@dataclass(frozen=True, slots=True)
class File:
    """A file of a `Listing`. It can be pickled, and `str` of it is fit for messages."""

    name: str  #: from the listing's root, with forward slashes
    location: str  #: of the file itself, or of the zip that holds it
    member: str = ""  #: its name in the zip

    def __str__(self) -> str:
        return f"{self.location}/{self.member}" if self.member else self.location

    @property
    def path(self) -> Path | None:
        """None inside a zip."""
        return None if self.member else Path(self.location)

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def base(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def stem(self) -> str:
        return self.base.rpartition(".")[0] or self.base

    @property
    def suffix(self) -> str:
        """In lower case."""
        return self.base[len(self.stem) :].lower()

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        path = Path(self.location)
        try:
            with archive(path).open(self.member) if self.member else path.open("rb") as stream:
                yield stream
        except (OSError, *ZIP_ERRORS) as error:
            raise UserError(f"Cannot read {self}: {getattr(error, 'strerror', None) or error}.") from None

    def head(self, size: int = 8192) -> str:
        """The start of the text, for recognising a format; empty if the file cannot be read."""
        try:
            with self._opened() as stream:
                start = stream.read(size)
        except UserError:
            return ""
        return start.decode(json.detect_encoding(start), "replace").replace("\r\n", "\n").replace("\r", "\n")

    def data(self, limit: int = MAX_BYTES) -> bytes:
        with self._opened() as stream:
            path = Path(self.location)
            size = archive(path).getinfo(self.member).file_size if self.member else path.stat().st_size
            if size > limit:
                raise UserError(f"{self} has {size:,} bytes, and the limit for such a file is {limit:,}. Split it.")
            return stream.read()

    def text(self, limit: int = MAX_BYTES) -> str:
        """UTF-8, or what a byte-order mark says, with every line end as a line feed."""
        data = self.data(limit)
        try:
            return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise UserError(f"{self}:{line}: this is not UTF-8 text. Save the file with the UTF-8 encoding.") from None

    def lines(self) -> list[tuple[int, str]]:
        """The rows that are not blank, with their line numbers."""
        rows = (row.lstrip("\ufeff") for row in self.text().split("\n"))  # joined files have marks in the middle
        return [(number, row) for number, row in enumerate(rows, 1) if row.strip()]

    def json(self) -> Any:
        try:
            return json.loads(self.text())
        except json.JSONDecodeError as error:
            raise UserError(f"{self}:{error.lineno}: this is not valid JSON ({error.msg}).") from None
        except (RecursionError, ValueError):
            raise UserError(f"{self}: the JSON is nested too deeply, or holds an endless number.") from None

    def xml(self) -> Element:
        from defusedxml import DefusedXmlException, ElementTree

        try:
            return ElementTree.fromstring(self.text().lstrip())
        except ParseError as error:
            raise UserError(f"{self}:{error.position[0]}: this is not valid XML ({error}).") from None
        except DefusedXmlException:
            raise UserError(f"{self}: XML entities are not allowed in a label file. Remove the DOCTYPE.") from None

    def yaml(self) -> Any:
        """Values are texts as they were typed, or None: classes named `no` or `007` keep their names."""
        import yaml

        try:
            loader = yaml.SafeLoader(self.text(MAX_YAML_BYTES))
            nodes = [] if (root := loader.get_single_node()) is None else [root]
            letters = 0
            for node in nodes:  # aliases can make a small file a huge tree, so it is measured before it is built
                if isinstance(node, yaml.ScalarNode):
                    node.tag = _YAML_TYPED.sub("tag:yaml.org,2002:str", node.tag)
                    letters += len(node.value)
                else:
                    nodes += chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
                if len(nodes) + letters // 64 > MAX_YAML_VALUES:  # a long text counts as many
                    raise UserError(f"{self} expands to more than {MAX_YAML_VALUES:,} values. Remove its aliases.")
            return root and loader.construct_document(root)
        except (yaml.YAMLError, RecursionError, ValueError) as error:
            line = f":{mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
            raise UserError(f"{self}{line}: this is not plain YAML ({getattr(error, 'problem', error)}).") from None

    def table(self, *columns: str) -> list[tuple[int, dict[str, str]]]:
        """The csv rows under the header that has these columns, with their line numbers.

        Keys are the header's cells in lower case, with letters and digits only: "Image_Id" is "imageid".
        """
        text = self.text()
        if (found := csv_header(text, *columns)) is None:
            raise UserError(f"{self}: no header row has the columns {', '.join(columns)}.")
        skip, delimiter, header = found
        csv.field_size_limit(MAX_BYTES - 1)
        body = (f"{row.rstrip(' ')}\n" for row in text.split("\n")[skip:])
        # Without `strict`, a lone quotation mark would take all later rows into its cell.
        reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
        rows, line = [], skip + 1
        try:
            for row in reader:
                cells = [cell.strip() for cell in row]
                if any(cells[len(header) :]):
                    raise csv.Error(f"it has {len(cells)} cells and the header {len(header)}")
                if any(cells):
                    rows.append((line, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))))
                line = skip + reader.line_num + 1
        except csv.Error as error:
            fix = f"Put a cell that holds {delimiter!r} or a quotation mark in quotation marks, and double its own."
            raise UserError(f"{self}:{line}: this is not a valid row ({error}). {fix}") from None
        return rows

    def image(self, as_stored: bool = False) -> NDArray[Any]:
        return read_image(self.path or self.data(), as_stored=as_stored)


def composed(text: str | None) -> str:
    """A text in NFC, so that "é" is one character however it was typed. Half a surrogate pair becomes "?"."""
    return unicodedata.normalize("NFC", (text or "").encode(errors="replace").decode())


def csv_header(text: str, *columns: str) -> tuple[int, str, list[str]] | None:
    """The line number, the separator and the keys of the header that has these columns. `text` may be a `head`."""
    wanted = {_key(column) for column in columns}
    for number, line in enumerate(text[:65536].replace("\r\n", "\n").replace("\r", "\n").split("\n")[:20], 1):
        for delimiter in ",;\t|":
            header = [_key(cell) for cell in line.split(delimiter)]
            if wanted <= set(header):
                return number, delimiter, header
    return None


def _key(cell: str) -> str:
    return "".join(filter(str.isalnum, cell.lower()))
