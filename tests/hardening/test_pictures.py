"""Odd and hostile pictures, through the commands."""

import hashlib
import io
import json
import os
import random
import struct
import subprocess
import sys

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from ppsuite import images
from ppsuite.errors import ImageError

NOISE = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)


def encoded(format, pixels=NOISE, **options):
    Image.fromarray(pixels).save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def pdf(side=72, trailer=""):
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Count 1/Kids[3 0 R]>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {side} {side}]>>",
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF\n".encode()


def encrypted_pdf():
    key = hashlib.sha256(b"of a password that nobody knows").hexdigest()
    return pdf(trailer=f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>")


def tiff_claiming(**tags):
    tifffile.imwrite(
        buffer := io.BytesIO(), np.zeros((4, 4, 5), np.uint16), photometric=1, planarconfig=1, metadata=None
    )
    buffer.seek(0)
    with tifffile.TiffFile(buffer) as tiff:
        for name, value in tags.items():
            tiff.pages.first.tags[name].overwrite(value)
    return buffer.getvalue()


def jpeg_claiming(side):
    data = encoded("JPEG")
    size = data.index(b"\xff\xc0") + 5
    return data[:size] + struct.pack(">HH", side, side) + data[size + 4 :]


DEEP_PNG = cv2.imencode(".png", NOISE * np.uint16(257))[1].tobytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (encrypted_pdf(), "encrypted. Save a copy without the password"),
        (pdf(14400), "40000 x 40000 pixels, and the limit"),
        (jpeg_claiming(65000), "65000 x 65000 pixels, and the limit"),
        (tiff_claiming(ImageWidth=40000, ImageLength=40000), "40000 x 40000 pixels, and the limit"),
        (tiff_claiming(ImageWidth=22000, ImageLength=22000), "2,420,000,000 values, and the limit"),
        (DEEP_PNG[:900], "damaged or cut short"),
        (encoded("TIFF")[:8], "damaged or cut short"),
    ],
    ids=range(7),
)
def test_the_cause_is_named(content, cause):
    with pytest.raises(ImageError, match=cause):
        images.read_image(content)


def test_too_many_pages(monkeypatch):
    document = encoded("TIFF", save_all=True, append_images=[Image.fromarray(NOISE)] * 2)
    monkeypatch.setattr(images, "MAX_PAGES", 2)
    with pytest.raises(ImageError, match="3 pages, and the limit is 1 to 2"):
        images.page_count(document)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP", "WEBP", "TIFF", "GIF", "PPM", "PDF"])
def test_damaged_bytes_give_pixels_or_a_message(format, monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 1_000_000)
    rng, refused = random.Random(format), 0
    for trial in range(30):
        data = bytearray(encoded(format))
        data[rng.randrange(160)] = rng.choice([0, 127, 255])
        try:
            assert images.to_rgb8(images.read_image(bytes(data[: len(data) // (1 + trial % 2)]))).shape[2] == 3
        except ImageError:
            refused += 1
    assert refused


@pytest.mark.parametrize("how", ["ocr", "predict nuclei", "predict text-rec"])
def test_each_odd_file_gives_a_result_or_costs_only_itself(how, detector, tmp_path):
    good = {
        "dot.png": encoded("PNG", NOISE[:1, :1]),
        "wide.png": encoded("PNG", np.zeros((20, 20_000), np.uint8)),
        "tall.png": encoded("PNG", np.zeros((20_000, 20), np.uint8)),
        "wider than a JPEG.png": encoded("PNG", np.zeros((4, 70_000), np.uint8)),
        "really a PNG.jpg": encoded("PNG"),
        "really a PDF.png": pdf(),
        f"{'é' * 125}.png": encoded("PNG"),
        os.fsdecode(b"Latin-1 caf\xe9.png"): encoded("PNG"),
    }
    bad = {
        "empty.png": b"",
        "cut.png": encoded("PNG")[:500],
        "huge.jpg": jpeg_claiming(65000),
        "x.pdf": encrypted_pdf(),
    }
    (folder := tmp_path / "in").mkdir()
    for name, data in (good | bad).items():
        (folder / name).write_bytes(data)
    os.mkfifo(folder / "pipe.png")
    command = [sys.executable, "-m", "ppsuite", *how.split(), folder, "--json", "--to", "coco", "--out", "out"]
    command += ["--det", detector] * (how == "ocr")
    strict = os.environ | {"PYTHONIOENCODING": "utf-8"}
    done = subprocess.run(command, capture_output=True, cwd=tmp_path, env=strict, timeout=300)

    assert done.returncode == 1 and b"4 of 12 pictures failed" in done.stderr, done.stderr
    assert all(name.encode() in done.stderr for name in bad)
    assert {json.loads(line)["image"] for line in done.stdout.splitlines()} == {str(folder / name) for name in good}
    assert (tmp_path / "out/results.jsonl").read_bytes() == done.stdout
    assert len(list(tmp_path.glob("out/*.overlay.jpg"))) == len(good)


def test_a_job_that_fills_the_disk_keeps_what_it_did(detector, tmp_path, cli, full_disk):
    (tmp_path / "a.png").write_bytes(encoded("PNG"))
    (tmp_path / "b.png").write_bytes(encoded("PNG", np.tile(NOISE, (30, 30, 1))))
    (out := tmp_path / "out").mkdir()
    (out / "results.jsonl").write_text("earlier")
    with full_disk(100_000):
        outcome = cli("predict", detector, tmp_path / "a.png", tmp_path / "b.png", "--out", out)
    assert outcome.status == 1 and "b.overlay.jpg: File too large. Free some space" in outcome.err
    overlay, earlier, unfinished = sorted(out.iterdir())
    assert (overlay.name, earlier.read_text(), unfinished.suffix) == ("a.overlay.jpg", "earlier", ".unfinished")
    assert json.loads(unfinished.read_text())["image"] == str(tmp_path / "a.png")


def test_videos_of_one_name_keep_their_own_overlays(detector, tmp_path, cli):
    for name in ("a/v.avi", "b/v.avi", "b/v_2.avi"):
        (file := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        writer = cv2.VideoWriter(str(file), cv2.VideoWriter.fourcc(*"MJPG"), 5, (32, 24))
        writer.write(NOISE)
        writer.release()
    assert cli("predict", detector, tmp_path / "in", "--out", tmp_path / "out").status == 0
    assert len(list(tmp_path.glob("out/*.overlay.mp4"))) == 3
