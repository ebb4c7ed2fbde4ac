"""Pictures from files, bytes, PIL images and arrays, as height x width x channels arrays in RGB order."""

import io
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from ppsuite.errors import ImageError
from ppsuite.files import whole_file

ImageLike = str | Path | bytes | Image.Image | NDArray[Any]

SUFFIXES = frozenset({".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".webp", ".tif", ".tiff", ".gif", ".ppm", ".pgm"})
MAX_PIXELS = 500_000_000
MAX_VALUES = 4 * MAX_PIXELS  #: pixels times bands
MAX_PAGES = 10_000
PDF_DPI = 200

_PILLOW_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF", "GIF", "PPM")
_TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_MOST_BANDS = 32  # a deeper stack with no named axes is a document
_PIXEL_BYTES = 4
_EXIF_ORIENTATION = 0x0112
_DAMAGED = "the file is damaged or cut short"
_PDFIUM = threading.Lock()  # PDFium must not be entered by two threads
Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS is checked instead, on the header


def read_image(source: ImageLike, page: int = 0, as_stored: bool = False) -> NDArray[Any]:
    """Pixels at their own depth and with all their bands, turned as a viewer shows them unless `as_stored`.

    >>> read_image("scan.pdf", page=2).shape
    (2339, 1654, 3)
    """
    if isinstance(source, np.ndarray):
        return _checked_array(source)
    if isinstance(source, Image.Image):
        with _naming("the PIL image"):
            return _from_pillow(source if as_stored else ImageOps.exif_transpose(source))
    with _opened(source) as (stream, magic):
        if magic.startswith(b"%PDF"):
            return _read_pdf(stream, page)
        if magic.startswith(_TIFF_MAGIC) and (bands := _read_deep_tiff(stream, page, as_stored)) is not None:
            return _checked_array(bands)
        with _pillow(stream, page) as picture:
            if magic.startswith(b"\x89PNG") and magic[24:26] == b"\x10\x02":  # Pillow cuts 16-bit colour to 8
                stream.seek(0)
                pixels = cv2.imdecode(np.frombuffer(stream.read(), np.uint8), cv2.IMREAD_UNCHANGED)
                if pixels is None:
                    raise ValueError(_DAMAGED)
                return _turned(pixels[..., 2::-1], 1 if as_stored else _orientation(picture)).copy()
            if not as_stored:
                ImageOps.exif_transpose(picture, in_place=True)
            return _from_pillow(picture)


def image_size(source: Path | bytes, as_stored: bool = False) -> tuple[int, int]:
    """Width and height, from the header alone."""
    with _opened(source) as (stream, magic):
        if magic.startswith(_TIFF_MAGIC):
            import tifffile

            with tifffile.TiffFile(stream) as tiff:
                first = tiff.pages.first
                size, orientation = (first.imagewidth, first.imagelength), first.tags.valueof(_EXIF_ORIENTATION, 1)
                if _pages_are_bands(tiff) and not _bands_first(tiff.series[0]):
                    size = tiff.series[0].shape[1::-1]
        else:
            with _pillow(stream) as picture:
                size, orientation = picture.size, _orientation(picture)
        return (size[1], size[0]) if orientation in (5, 6, 7, 8) and not as_stored else size


def declared_pixels(content: bytes, pages: Iterable[int]) -> float:
    """The pixels of the largest of these pages, by the headers. A deep TIFF counts one for every four bytes."""
    with _opened(content) as (stream, magic):
        if magic.startswith(b"%PDF"):
            with _pdf(stream) as document:
                return max(width * height for width, height in map(document.get_page_size, pages)) * (PDF_DPI / 72) ** 2
        if magic.startswith(_TIFF_MAGIC):
            import tifffile

            with tifffile.TiffFile(stream) as tiff:
                whole = tiff.series[0].nbytes if _pages_are_bands(tiff) else 0
                sheets = (tiff.pages[page] for page in pages)
                return max(max(s.imagewidth * s.imagelength, max(s.nbytes, whole) / _PIXEL_BYTES) for s in sheets)
        with _pillow(stream) as picture:
            return picture.width * picture.height


def page_count(source: Path | bytes) -> int:
    """The pages of a PDF or TIFF; 1 for any other picture."""
    with _opened(source) as (stream, magic):
        count = 1
        if magic.startswith(b"%PDF"):
            with _pdf(stream) as document:
                count = len(document)
        elif magic.startswith(_TIFF_MAGIC):
            import tifffile

            with tifffile.TiffFile(stream) as tiff:
                count = 1 if _pages_are_bands(tiff) else sum(not page.is_reduced for page in tiff.pages)
        if not 0 < count <= MAX_PAGES:
            raise ValueError(f"it has {count} pages, and the limit is 1 to {MAX_PAGES}")
        return count


def to_rgb8(pixels: NDArray[Any]) -> NDArray[np.uint8]:
    """Three 8-bit channels for any picture. Deeper values are scaled so that the brightest becomes 255."""
    if pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels[..., :3].astype(np.float32), copy=False, posinf=0, neginf=0)
        low, high = min(float(values.min()), 0.0), float(values.max())
        pixels = ((values - low) * (255 / ((high - low) or 1)) + 0.5).astype(np.uint8)
    if pixels.shape[2] < 3:
        return cv2.cvtColor(np.ascontiguousarray(pixels[..., 0]), cv2.COLOR_GRAY2RGB)
    return _flatten_alpha(pixels) if pixels.shape[2] == 4 else np.ascontiguousarray(pixels[..., :3])


def write_image(path: Path, picture: Image.Image | NDArray[np.uint8], quality: int = 92) -> None:
    """Save an 8-bit picture in the format of the extension, whole or not at all."""
    if isinstance(picture, np.ndarray):
        picture = Image.fromarray(picture[..., 0] if picture.shape[2:] == (1,) else picture)
    with whole_file(path) as partial:
        picture.save(partial, quality=quality, compress_level=3)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Decoders raise many kinds of error for a damaged file; each becomes one that names it."""
    try:
        yield
    except Image.UnidentifiedImageError:
        kinds = "JPEG, PNG, BMP, WebP, TIFF, GIF or PDF"
        raise ImageError(f"Cannot read {name}: it is not a {kinds} file, or its header is damaged.") from None
    except MemoryError:
        raise ImageError(f"Cannot read {name}: it does not fit in memory.") from None
    except (TypeError, LookupError, AttributeError, ArithmeticError) as error:  # their own words say nothing to users
        raise ImageError(f"Cannot read {name}: {_DAMAGED}.") from error
    except Exception as error:
        raise ImageError(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}") from error


@contextmanager
def _opened(source: str | Path | bytes) -> Iterator[tuple[Any, bytes]]:
    """The open file and its first bytes. The content decides the format, whatever the extension says."""
    if not isinstance(source, str | Path | bytes):
        raise ImageError(f"Cannot read a {type(source).__name__}: give a path, bytes, a PIL image or an RGB array.")
    with (
        _naming("the image" if isinstance(source, bytes) else str(source)),
        io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as stream,
    ):
        magic = stream.read(32)
        if not magic:
            raise ValueError("the file is empty")
        stream.seek(0)
        yield stream, magic


def _check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise ValueError(f"it is {width} x {height} pixels, and the limit is 1 to {MAX_PIXELS:,} pixels")


def _checked_array(array: NDArray[Any]) -> NDArray[Any]:
    if array.ndim not in (2, 3) or array.size == 0 or array.dtype.kind not in "buif":
        raise ImageError(f"An image is a height x width [x channels] array of numbers, not {array.dtype}{array.shape}.")
    if array.dtype == bool:
        array = array.astype(np.uint8) * 255
    elif array.dtype not in (np.uint8, np.uint16, np.float32):
        array = array.astype(np.float32)
    return array[..., None] if array.ndim == 2 else array


@contextmanager
def _pillow(stream: Any, page: int = 0) -> Iterator[Image.Image]:
    stream.seek(0)
    with Image.open(stream, formats=_PILLOW_FORMATS) as picture:
        picture.seek(page)
        _check_size(*picture.size)
        yield picture


def _orientation(picture: Image.Image) -> int:
    """`getexif` decodes a whole PNG in search of a late EXIF chunk, unless the header has one."""
    return picture.getexif().get(_EXIF_ORIENTATION, 1) if "exif" in picture.info else 1


def _turned(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    """What `ImageOps.exif_transpose` does, for pixels that Pillow cannot hold."""
    if orientation not in range(2, 9):
        return pixels
    pixels = pixels.swapaxes(0, 1) if orientation > 4 else pixels
    return np.ascontiguousarray(np.flip(pixels, ((), 1, (0, 1), 0)[(orientation - 1) % 4]))


def _from_pillow(picture: Image.Image) -> NDArray[Any]:
    if picture.mode.startswith(("I", "F")):
        return _checked_array(np.asarray(picture))
    if picture.has_transparency_data:
        return _flatten_alpha(np.asarray(picture.convert("RGBA")))
    mode = "L" if picture.mode in ("1", "L") else "RGB"
    return _checked_array(np.asarray(picture if picture.mode == mode else picture.convert(mode)))


def _flatten_alpha(rgba: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Lay the picture on white, or on black if all that it shows is light, such as white text."""
    colour, alpha = np.ascontiguousarray(rgba[..., :3]), np.ascontiguousarray(rgba[..., 3])
    if alpha.min() == 255:
        return colour
    shown = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)[alpha > 127]
    paper = Image.new("RGB", alpha.shape[::-1], "black" if shown.size and shown.min() > 127 else "white")
    paper.paste(Image.fromarray(colour), mask=Image.fromarray(alpha))
    return np.asarray(paper)


def _pages_are_bands(tiff: Any) -> bool:
    """ImageJ, OME and arrays saved from Python store the channels of one picture as pages."""
    if not (tiff.pages.first.description or tiff.is_lsm):
        return False  # a scanned document, of which `series` would read every page's header for each page
    series = tiff.series[0]
    few = min(series.shape) <= _MOST_BANDS
    return series.axes in ("CYX", "YXC") or (tiff.is_shaped and series.axes in ("QYX", "YXQ") and few)


def _bands_first(source: Any) -> bool:
    """An array saved without named axes has its few bands wherever its author kept them."""
    return source.shape[0] < source.shape[-1] if source.axes[0] == "Q" else source.axes[0] != "Y"


def _read_deep_tiff(stream: Any, page: int, as_stored: bool) -> NDArray[Any] | None:
    """The bands of a TIFF that Pillow would cut down or refuse; None for an ordinary one."""
    import tifffile

    with tifffile.TiffFile(stream) as tiff:
        first = tiff.pages[page]
        _check_size(first.imagewidth, first.imagelength)
        source = tiff.series[0] if _pages_are_bands(tiff) else first
        grey_or_rgb = first.photometric in (tifffile.PHOTOMETRIC.MINISBLACK, tifffile.PHOTOMETRIC.RGB)
        plain = first.samplesperpixel in (1, 3) and first.bitspersample <= 8
        if source is first and (plain or not grey_or_rgb):
            return None
        if source.size > MAX_VALUES:
            raise ValueError(f"its bands hold {source.size:,} values, and the limit is {MAX_VALUES:,}")
        array = source.asarray()
        array = np.moveaxis(array, 0, -1) if array.ndim == 3 and _bands_first(source) else array
        return _turned(array, 1 if as_stored else first.tags.valueof(_EXIF_ORIENTATION, 1))


@contextmanager
def _pdf(stream: Any) -> Iterator[Any]:
    import pypdfium2

    with _PDFIUM:
        try:
            document = pypdfium2.PdfDocument(stream)  # which reads only what the page in hand needs
        except pypdfium2.PdfiumError as error:
            if re.search("password|security", str(error)):
                raise ValueError("the PDF is encrypted. Save a copy without the password.") from error
            raise
        try:
            yield document
        finally:
            document.close()


def _read_pdf(stream: Any, page: int) -> NDArray[np.uint8]:
    with _pdf(stream) as document:
        sheet, scale = document[page], PDF_DPI / 72
        _check_size(round(sheet.get_width() * scale), round(sheet.get_height() * scale))
        return np.array(sheet.render(scale=scale, rev_byteorder=True).to_numpy()[..., :3])
