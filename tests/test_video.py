import tracemalloc

import cv2
import numpy as np
import pytest

from ppsuite.errors import ImageError
from ppsuite.runtime.inputs import samples_of
from ppsuite.video import frames, video_writer


def write_clip(path, count, codec="MJPG", size=(64, 48)):
    """Frame n is red with the value 10 n."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 29.97, size)
    for number in range(count):
        writer.write(np.full((size[1], size[0], 3), (0, 0, 10 * number % 250), np.uint8))
    writer.release()
    return path


@pytest.mark.parametrize(
    ("name", "codec"), [("a.avi", "MJPG"), ("a.mp4", "mp4v"), ("a.mkv", "mp4v"), ("a.mov", "mp4v")]
)
def test_frames_are_pages_in_order_and_can_be_read_again(tmp_path, name, codec):
    samples = list(samples_of([write_clip(tmp_path / name, 20, codec).rename(tmp_path / f"é %d {name.upper()}")]))
    assert [sample.page for sample in samples] == list(range(1, 21))
    assert np.allclose([sample.pixels()[9, 9] for sample in samples], [(10 * n, 0, 0) for n in range(20)], atol=5)
    assert np.array_equal(samples[14].load_image(), samples[14].image)


def test_a_long_video_is_never_held_whole(tmp_path):
    clip = write_clip(tmp_path / "a.avi", 200, size=(320, 240))
    tracemalloc.start()
    count = sum(sample.pixels().size > 0 for sample in samples_of([clip]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 200
    assert peak < 10 * 320 * 240 * 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "not an MP4"),
        (b"ffconcat version 1.0\nfile other.avi\n", "not an MP4"),
        (b"\0\0\0\x18ftypmp42" + bytes(200), "damaged"),
    ],
)
def test_a_bad_video_is_one_bad_picture(tmp_path, content, cause):
    write_clip(tmp_path / "other.avi", 2)
    if content is not None:
        (tmp_path / "bad.mp4").write_bytes(content)
    bad, *good = samples_of([tmp_path / "bad.mp4", tmp_path / "other.avi"])
    assert len(good) == 2
    with pytest.raises(ImageError, match=f"bad.mp4.*{cause}"):
        bad.pixels()


def test_a_video_that_is_cut_short_says_so(tmp_path, caplog):
    clip = write_clip(tmp_path / "a.avi", 100, size=(320, 240))
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    assert 30 < len(list(frames(clip))) < 60
    assert "states 100 frames" in caplog.text


def test_an_unfinished_overlay_leaves_no_file(tmp_path):
    clip = write_clip(tmp_path / "a.avi", 2)
    with pytest.raises(KeyboardInterrupt), video_writer(tmp_path / "b.mp4", like=clip) as write:
        write(next(frames(clip)))
        raise KeyboardInterrupt
    assert [file.name for file in tmp_path.iterdir()] == ["a.avi"]
