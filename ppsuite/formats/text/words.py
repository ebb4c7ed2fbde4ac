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
from ppsuite.formats.reading import File
from ppsuite.formats.text import folders, paddleocr, records, rows
from ppsuite.formats.text.regions import DONT_CARE, bad_row
from ppsuite.formats.writing import file_names, listed_images, place_images
from ppsuite.images import SUFFIXES
from ppsuite.records import Dataset, Problem, Sample

_ROW = re.compile(rf'"?([^\t]{{1,1000}}?\.(?:{"|".join(s[1:] for s in SUFFIXES)}))"?(?: *([\t,;|])| )(.*)', re.I)
_TEXT_COLUMN = re.compile(r"[\t,;|]\W{0,3}(text|words?|label|transcription|identity|gt|prediction)\W*$", re.I)
#: PPOCRLabel's ticks, and ICDAR's places of the words in their crops.
_NOT_LISTS = ("filestate.txt", "coords.txt")
_HEADER_LINES = 3


def _is_list(file: File) -> bool:
    head = file.head()
    lines = [line.strip(" ") for line in head.splitlines() if line.strip(",;\t ")]
    found = [row for row in map(_ROW.fullmatch, lines) if row]
    if file.base.lower() in _NOT_LISTS or not found or paddleocr.is_list(head) or head.lstrip().startswith("{"):
        return False
    header = lines[: lines.index(found[0][0])]
    if len(header) > _HEADER_LINES or (header and file.suffix == ".csv" and not _TEXT_COLUMN.search(header[-1])):
        return False
    paired = all(without_image_suffix(row[3].strip()) != row[3].strip() for row in found)  # images with their masks
    return not paired and 2 * len(found) >= len(lines) - len(header)


def _find_lists(listing: Listing, request: Request) -> Iterator[Part]:
    for files in [listing.files] if listing.single else listing.folders(".txt", ".tsv", ".csv").values():
        for file in listing.lists(files):
            if _is_list(file) or (request.named and listing.single):
                yield Part(part_of(file.name), str(file), partial(_read_list, listing, file))


def _read_list(listing: Listing, file: File) -> Dataset:
    dataset = Dataset([])
    lines = [(number, line.strip(" ")) for number, line in file.lines() if line.strip(",;\t ")]
    found = [_ROW.fullmatch(line) for _, line in lines]
    # Between tabs a quotation mark is part of the text, unless every text has them.
    all_quoted = len(found) > 1 and all(_is_quoted(row[3].strip()) for row in found if row)
    start = next((i + 1 for i, (_, line) in enumerate(lines[:_HEADER_LINES]) if _is_header(line)), 0)
    for (number, line), row in zip(lines[start:], found[start:], strict=True):
        where = f"{file}:{number}"
        if row:
            text = row[3].strip()
            text = rows.unquoted(text) if _is_quoted(text) and (all_quoted or row[2] in (",", ";")) else text
            _add(dataset, listing.sample(row[1], file, text=text, origin=where))
        elif without_image_suffix(line) != line:  # an editor has trimmed the tab before an empty text
            _add(dataset, listing.sample(line, file, text="", origin=where))
        elif "\t" in line:
            name, _, text = line.partition("\t")
            _add(dataset, listing.sample(name, file, text=text.strip(), origin=where))
        else:
            dataset.problems.append(bad_row(where, "an image's path, a tab and its text", line))
    return dataset


def _is_header(line: str) -> bool:
    return not _ROW.fullmatch(line) and bool(_TEXT_COLUMN.search(line))


def _is_quoted(text: str) -> bool:
    return len(text) > 1 and text[0] == text[-1] == '"'


def _add(dataset: Dataset, sample: Sample) -> None:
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
    groups = defaultdict(list)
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
)
WORD_FILES = Format(
    "word-files",
    ("words",),
    "images, and beside each NAME.txt or NAME.gt.txt with its text",
    _find_pairs,
    _write_pairs,
    ("text",),
)
