"""How large a file says that its pages are. A few kilobytes can unpack to gigabytes."""

from collections.abc import Iterable

from ppsuite.images import _TIFF_MAGIC, PDF_DPI, _opened, _pages_are_bands, _pdf, _pillow

_PIXEL_BYTES = 4


def declared_pixels(content: bytes, pages: Iterable[int]) -> float:
    """The pixels of the largest of these pages. A deep or many-banded TIFF counts one for every four bytes."""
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
