import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from ppsuite.errors import ImageError
from ppsuite.images import image_size, page_count, read_image, to_rgb8

PAGE = np.full((40, 64, 3), 255, np.uint8)
PAGE[8:16, 8:40] = 0


def encoded(picture, format, **options):
    buffer = io.BytesIO()
    picture.save(buffer, format, **options)
    return buffer.getvalue()


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(Image.fromarray(np.rot90(PAGE)), "JPEG", exif=exif, quality=100)


FORMS = {
    "png": lambda: encoded(Image.fromarray(PAGE), "PNG"),
    "palette": lambda: encoded(Image.fromarray(PAGE).convert("P"), "GIF"),
    "one bit": lambda: encoded(Image.fromarray(PAGE).convert("1"), "TIFF", compression="group4"),
    "cmyk": lambda: encoded(Image.fromarray(PAGE).convert("CMYK"), "JPEG", quality=100),
    "transparent": lambda: encoded(Image.fromarray(np.dstack([0 * PAGE, 255 - PAGE[..., 0]])), "PNG"),
    "transparent tiff": lambda: encoded(Image.fromarray(np.dstack([0 * PAGE, 255 - PAGE[..., 0]])), "TIFF"),
    "16-bit grey": lambda: encoded(Image.fromarray(PAGE[..., 0] * np.uint16(257)), "PNG"),
    "16-bit lzw": lambda: encoded(Image.fromarray(PAGE[..., 0] * np.uint16(257)), "TIFF", compression="tiff_lzw"),
    "12-bit colour": lambda: cv2.imencode(".png", PAGE * np.uint16(16))[1].tobytes(),
    "exif": turned,
    "pdf": lambda: encoded(Image.fromarray(PAGE), "PDF", resolution=200, quality=100),
    "pil": lambda: Image.fromarray(PAGE),
    "grey array": lambda: PAGE[..., 0],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_page_looks_the_same(form):
    seen = to_rgb8(read_image(FORMS[form]()))
    assert np.abs(seen[:40, :64].astype(int) - PAGE).mean() < 4


def test_white_text_on_nothing_stays_visible():
    seen = read_image(encoded(Image.fromarray(np.dstack([0 * PAGE + 255, 255 - PAGE[..., 0]])), "PNG"))
    assert np.array_equal(seen, 255 - PAGE)


def test_sizes_come_from_the_header_and_follow_the_orientation():
    assert image_size(turned()) == (64, 40)
    assert image_size(turned(), as_stored=True) == (40, 64)
    assert read_image(turned(), as_stored=True).shape == (64, 40, 3)


@pytest.mark.parametrize(
    ("layout", "options"),
    [
        ((0, 1, 2), {"photometric": "minisblack", "planarconfig": "contig"}),
        ((2, 0, 1), {"photometric": "minisblack", "planarconfig": "separate"}),
        ((2, 0, 1), {"imagej": True, "metadata": {"axes": "CYX"}}),
        ((0, 1, 2), {}),
    ],
)
def test_a_tiff_keeps_its_depth_and_bands(tmp_path, layout, options):
    bands = np.random.default_rng(0).integers(0, 4096, (20, 30, 6), np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", bands.transpose(layout), **options)
    assert page_count(tmp_path / "a.tif") == 1
    assert np.array_equal(read_image(tmp_path / "a.tif"), bands)
    assert image_size(tmp_path / "a.tif") == (30, 20)


@pytest.mark.parametrize("format", ["TIFF", "PDF"])
def test_pages(format):
    document = encoded(Image.fromarray(PAGE), format, save_all=True, append_images=[Image.fromarray(0 * PAGE)])
    assert page_count(document) == 2
    assert read_image(document, 0).mean() > 200 > 20 > read_image(document, 1).mean()


def billion_pixels():
    header = b"IHDR" + struct.pack(">IIBBBBB", 40000, 40000, 8, 0, 0, 0, 0)
    png = encoded(Image.new("L", (1, 1)), "PNG")
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"hello", "not a JPEG"),
        (encoded(Image.effect_noise((64, 64), 50), "JPEG")[:900], "truncated"),
        (billion_pixels(), "40000 x 40000"),
        (b"%PDF-1.7 and nothing else", "load document"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(ImageError, match=f"bad.jpg.*{cause}"):
        read_image(tmp_path / "bad.jpg")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_deep_picture_is_turned_as_a_plain_one_is(orientation, tmp_path):
    plain, exif = np.arange(60, dtype=np.uint8).reshape(4, 5, 3), Image.Exif()
    exif[0x0112] = orientation
    deep, wanted = plain.astype(np.uint16), read_image(encoded(Image.fromarray(plain), "PNG", exif=exif))
    tifffile.imwrite(tmp_path / "a.tif", deep, photometric="rgb", extratags=[(0x0112, "H", 1, orientation, True)])
    chunk = np.frombuffer(exif.tobytes()[6:], np.uint8)
    cv2.imwriteWithMetadata(str(tmp_path / "a.png"), deep[..., ::-1], [cv2.IMAGE_METADATA_EXIF], [chunk])
    for file in tmp_path.iterdir():
        assert np.array_equal(read_image(file), wanted)
        assert np.array_equal(read_image(file, as_stored=True), plain)
