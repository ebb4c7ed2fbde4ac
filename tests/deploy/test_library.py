"""The C++ library's own calls: reading pictures, and a model shared by threads."""

import json

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

import ppsuite
from ppsuite.framework import paddle
from ppsuite.images import read_image

DEPTHS = [np.uint8, np.int8, np.uint16, np.int16, np.int32, np.float32, np.float64]  # as OpenCV numbers them
RGBA = cv2.resize(np.random.default_rng(0).integers(0, 256, (5, 7, 4), np.uint8), (37, 22))
DEEP = RGBA.astype(np.uint16) * 255 + 200


def write_pictures(folder):
    rgba, rgb, grey = (Image.fromarray(pixels) for pixels in (RGBA, RGBA[..., :3], RGBA[..., 0]))
    for suffix in ("jpg", "png", "webp", "tif"):
        for orientation in range(1, 9):
            exif = Image.Exif()
            exif[0x0112] = orientation
            rgb.save(folder / f"turned{orientation}.{suffix}", exif=exif)
    tifffile.imwrite(folder / "deep_turned.tif", DEEP[..., :3], extratags=[(0x0112, "H", 1, 6, True)])
    rgb.save(folder / "xmp.jpg", xmp=b'<x:xmpmeta tiff:Orientation="6"/>')
    rgb.save(folder / "bad_exif.jpg", exif=b"Exif\0\0II*\0\xff\xff\0\0")
    rgb.save(folder / "progressive.jpg", progressive=True)
    rgb.save(folder / "misnamed.png", "JPEG")
    for suffix in ("png", "webp", "tif", "bmp"):
        for picture in (rgba, grey, rgb.quantize(200), grey.convert("1")):
            picture.save(folder / f"{picture.mode}.{suffix}")
    grey.save(folder / "grey.jpg")
    rgba.convert("LA").save(folder / "grey_alpha.png")
    rgba.quantize(16).save(folder / "palette_alpha.png")
    grey.save(folder / "clear_grey.png", transparency=int(RGBA[0, 0, 0]))
    rgb.save(folder / "clear_colour.png", transparency=tuple(RGBA[0, 0, :3].tolist()))
    Image.fromarray(np.dstack([RGBA[..., :3] | 128, RGBA[..., 3]])).save(folder / "light.png")
    cv2.imwrite(str(folder / "alpha.bmp"), RGBA)
    for name, pixels in {"grey": DEEP[..., 0], "rgb": DEEP[..., :3], "rgba": DEEP}.items():
        cv2.imwrite(str(folder / f"deep_{name}.png"), pixels)
        tifffile.imwrite(folder / f"deep_{name}.tif", pixels, byteorder=">", compression="zlib")
    for dtype in (np.int16, np.int32, np.float32, np.float64):
        tifffile.imwrite(folder / f"{dtype.__name__}.tif", RGBA[..., 0].astype(dtype) - 50)
    tifffile.imwrite(folder / "float_rgb.tif", RGBA[..., :3] / np.float32(255), photometric="rgb")
    tifffile.imwrite(folder / "planar.tif", np.moveaxis(RGBA[..., :3], 2, 0), photometric="rgb")
    tifffile.imwrite(folder / "tiled.tif", RGBA[..., :3], tile=(32, 32))
    tifffile.imwrite(folder / "inverted.tif", RGBA[..., 0], photometric="miniswhite")
    rgb.convert("CMYK").save(folder / "cmyk.jpg")


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_pictures_are_read_as_python_reads_them(probe, tmp_path):
    write_pictures(tmp_path)
    files, wrong = sorted(tmp_path.iterdir()), []
    for file, line in zip(files, probe("pixels", *files).stdout.splitlines(), strict=True):
        assert line[0].isdigit(), line
        *shape, depth = map(int, line.split())
        ours = np.fromfile(f"{file}.raw", DEPTHS[depth]).reshape(shape)
        ours, theirs = ours[..., [2, 1, 0, 3][: shape[2]]] if shape[2] > 2 else ours, read_image(file)
        allowed = 2 if file.name == "cmyk.jpg" else 0
        if ours.shape[:2] != theirs.shape[:2] or np.abs(ours.astype(float) - theirs).max() > allowed:
            wrong.append(file.name)
    assert wrong == []


def test_any_damage_gives_pixels_or_a_message(probe, tmp_path):
    write_pictures(tmp_path)
    rng, cut, changed = np.random.default_rng(0), [], []
    for file in sorted(tmp_path.glob("turned6.*")) + sorted(tmp_path.glob("RGBA.*")):
        data = np.fromfile(file, np.uint8)
        for number in range(40):
            cut.append(tmp_path / f"cut{number}{file.name}")
            data[: len(data) * number // 41].tofile(cut[-1])
            changed.append(tmp_path / f"changed{number}{file.name}")
            np.where(np.isin(np.arange(len(data)), rng.integers(4, 200, 2)), data ^ 0x85, data).tofile(changed[-1])
    done = probe("pixels", *cut, *changed)
    lines = done.stdout.splitlines()
    assert done.returncode == 0 and len(lines) == len(cut + changed)
    assert [
        file.name for file, line in zip(cut, lines, strict=False) if not line.startswith(f"Cannot read {file}")
    ] == []


@pytest.mark.parametrize("bands", [1, 6])
def test_threads_label_windows_of_a_picture(probe, made_up, clouds, differences, tmp_path, bands):
    pixels = np.dstack([read_image(clouds(120, 100)), read_image(clouds(121, 100))[:, 1:]])[..., :bands] * np.uint16(9)
    files = [tmp_path / f"{band}.png" for band in range(bands)]
    for band, file in enumerate(files):
        cv2.imwrite(str(file), pixels[..., band])
    scaling = {"colour": "bands", "channels": 6, "mode": "percentile", "mean": [0], "std": [0.3]} if bands > 1 else {}
    fields = {"task": "segment", "outputs": ["instances"], "semantic_classes": ["bg", "cell"], "scaling": scaling}
    folder = made_up(fields, 2, lambda x: [paddle.nn.functional.sigmoid(x)])
    done, model = probe(folder, *files), ppsuite.load(folder, engine="paddle", threads=1)
    for inset, line in zip((5, 10, 15, 20), done.stdout.splitlines(), strict=True):
        wanted = model(pixels[inset:-inset, inset:-inset]).to_json()
        assert wanted["instances"] and differences(json.loads(line), wanted) == []
    assert "at least one pixel" in done.stderr
