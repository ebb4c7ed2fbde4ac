"""Word crops with their texts: in a list, or with a text file beside each image."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ppsuite.errors import UserError
from ppsuite.files import write_text
from ppsuite.formats.base import Format, Part, Request
from ppsuite.formats.listing import Listing, fold, part_of, sample_of, without_image_suffix
from ppsuite.formats.reading import File, composed, csv_header
from ppsuite.formats.text import folders, paddleocr, records, rows
from ppsuite.formats.text.regions import DONT_CARE, bad_row
from ppsuite.formats.writing import file_names, listed_images, place_images
from ppsuite.images import SUFFIXES
from ppsuite.records import Dataset, Problem, Sample

_ROW = re.compile(rf'"?([^\t]{{1,1000}}?\.(?:{"|".join(s[1:] for s in SUFFIXES)}))"?(?: *([\t,;|])| )(.*)', re.I)
_IMAGE_COLUMNS = ("filename", "file", "filepath", "image", "imagepath", "imagename", "img", "imgpath", "path", "name")
_TEXT_COLUMNS = ("text", "transcription", "words", "word", "identity", "prediction", "gt", "label")
#: PPOCRLabel's ticks, and ICDAR's places of the words in their crops.
_NOT_LISTS = ("filestate.txt", "coords.txt")
_TITLE_LINES = 3


def _columns(head: str) -> tuple[str, str] | None:
    """The columns of the image and its text, in a table with a header. One with boxes is no list of words."""
    for text in _TEXT_COLUMNS:
        if (found := csv_header(head, text)) and not {"xmin", "x", "x1", "bbox"}.intersection(found[2]):
            image = next((name for name in _IMAGE_COLUMNS if name in found[2]), None)
            if image and not _ROW.fullmatch(head.splitlines()[found[0] - 1]):
                return image, text
    return None


def _is_list(file: File) -> bool:
    head = file.head()
    if file.base.lower() in _NOT_LISTS or paddleocr.is_list(head) or head.lstrip().startswith("{"):
        return False
    if _columns(head):
        return True
    lines = [line.strip(" ") for line in head.splitlines() if line.strip(",;\t ")]
    if not (found := [row for row in map(_ROW.fullmatch, lines) if row]):
        return False
    above = lines.index(found[0][0])
    paired = all(without_image_suffix(row[3].strip()) != row[3].strip() for row in found)  # images with their masks
    return (
        not paired and above <= (0 if file.suffix == ".csv" else _TITLE_LINES) and 2 * len(found) >= len(lines) - above
    )


def _find_lists(listing: Listing, request: Request) -> Iterator[Part]:
    for files in [listing.files] if listing.single else listing.folders(".txt", ".tsv", ".csv").values():
        for file in listing.lists(files):
            if _is_list(file) or (request.named and listing.single):
                yield Part(part_of(file.name), str(file), partial(_read_list, listing, file))


def _read_list(listing: Listing, file: File) -> Dataset:
    dataset = Dataset([])
    if columns := _columns(file.head()):
        entries = [(number, row[columns[0]], row[columns[1]]) for number, row in file.table(*columns)]
    else:
        entries = list(_entries(file, dataset.problems))
    for number, name, text in entries:
        _add(dataset, listing.sample(name, file, text=text, origin=f"{file}:{number}"))
    return dataset


def _entries(file: File, problems: list[Problem]) -> Iterator[tuple[int, str, str]]:
    """The line, image and text of each row of a list with no header."""
    lines = [(number, line.strip(" ")) for number, line in file.lines() if line.strip(",;\t ")]
    found = [_ROW.fullmatch(line) for _, line in lines]
    # Between tabs a quotation mark is part of the text, unless every text has them.
    all_quoted = len(found) > 1 and all(_is_quoted(row[3].strip()) for row in found if row)
    columned = all("\t" in row[3] for row in found if row and row[3].strip())  # such as a confidence
    first = next((number for (number, _), row in zip(lines, found, strict=True) if row), 0)
    for (number, line), row in zip(lines, found, strict=True):
        if row:
            text = (row[3].partition("\t")[0] if columned else row[3]).strip()
            yield (
                number,
                row[1],
                rows.unquoted(text) if _is_quoted(text) and (all_quoted or row[2] in (",", ";")) else text,
            )
        elif without_image_suffix(line) != line:  # an editor has trimmed the tab before an empty text
            yield number, line, ""
        elif number < first:
            problems.append(Problem(f"{file}:{number}", "title-row", f"{line[:50]!r} names no image; skipped."))
        elif "\t" in line:
            name, _, text = line.partition("\t")
            yield number, name, text.strip()
        else:
            problems.append(bad_row(f"{file}:{number}", "an image's path, a tab and its text", line))


def _is_quoted(text: str) -> bool:
    return len(text) > 1 and text[0] == text[-1] == '"'


def _add(dataset: Dataset, sample: Sample) -> None:
    sample.text = composed(sample.text)
    if sample.text == DONT_CARE:
        dataset.problems.append(Problem(sample.origin, "unreadable-text", "the text is ###, unreadable; skipped."))
    elif sample.text in paddleocr.PLACEHOLDERS[1:]:  # "TEMPORARY" may well stand on a sign
        message = f"the text is PPOCRLabel's placeholder {sample.text!r}; skipped."
        dataset.problems.append(Problem(sample.origin, "placeholder-text", message))
    else:
        dataset.samples.append(sample)


def _write_list(dataset: Dataset, path: Path, images: bool) -> list[str]:
    words = dataset.subset(_with_text(dataset))
    unsaved = any(s.path is None and (s.image is not None or s.load_image) for s in words.samples)
    path, names, notes = listed_images(words, path, "labels.txt", images or unsaved)
    texts = (re.sub(r"[\t\r\n]+", " ", sample.text or "") for sample in words.samples)
    write_text(path, "".join(f"{name}\t{text}\n" for name, text in zip(names, texts, strict=True)))
    return notes


def _with_text(dataset: Dataset) -> list[Sample]:
    if bare := next((sample for sample in dataset.samples if sample.text is None), None):
        raise UserError(
            f"A word set needs one text for each image, and {bare.name} has none. "
            "To cut outlined text into words, use `ppsuite data crops`."
        )
    return dataset.samples


def _find_pairs(listing: Listing, request: Request) -> Iterator[Part]:
    images = {(file.folder, fold(file.stem)): file for file in listing.images}
    groups: dict[str, list[tuple[File, File]]] = defaultdict(list)
    for folder, files in listing.folders(".txt").items():
        keyed = ((file, (folder, without_image_suffix(fold(file.stem).removesuffix(".gt")))) for file in files)
        pairs = [(images[key], file) for file, key in keyed if key in images]
        heads = [head for _, file in pairs[:20] if (head := file.head().strip())]
        if request.named or (heads and not any(map(_holds_shapes, heads))):
            groups[part_of(folder)] += pairs
    for part, pairs in groups.items():
        if pairs:
            yield Part(part, f"{pairs[0][1]} and the like", partial(_read_pairs, listing, pairs))


def _holds_shapes(head: str) -> bool:
    row = rows.split(head.splitlines()[0])
    return records.is_total_text(head) or bool(row and len(row.numbers) >= 5)


def _read_pairs(listing: Listing, pairs: list[tuple[File, File]]) -> Dataset:
    dataset = Dataset([])
    for image, file in pairs:
        try:
            text = " ".join(line.strip() for _, line in file.lines())
            _add(dataset, sample_of(image, name=image.name, text=text, origin=str(file)))
        except UserError as error:
            dataset.problems.append(folders.unreadable(file, error))
    dataset.problems += folders.unlabelled(listing, [image for image, _ in pairs], ".txt")
    return dataset


def _write_pairs(dataset: Dataset, path: Path, images: bool) -> list[str]:
    names = file_names(_with_text(dataset))
    for name, sample in zip(names, dataset.samples, strict=True):
        write_text(path / f"{without_image_suffix(name)}.txt", f"{sample.text}\n")
    return place_images(dataset.samples, names, path)


WORDS = Format(
    "words",
    ("words",),
    "a .txt, .tsv or .csv list with rows of an image's path, a tab and its text, or ICDAR's `name, \"text\"`",
    _find_lists,
    _write_list,
    ("text",),
    ".tsv",
)
WORD_FILES = Format(
    "word-files",
    ("words",),
    "images, and beside each NAME.txt or NAME.gt.txt with its text",
    _find_pairs,
    _write_pairs,
    ("text",),
)
