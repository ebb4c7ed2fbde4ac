import numpy as np
import pytest

from ppsuite.geometry.sizing import SizePolicy, resize


@pytest.mark.parametrize(
    ("policy", "size", "resized", "padded"),
    [
        ({"side": "short", "size": 640}, (1280, 720), (1152, 640), (1152, 640)),
        ({"side": "short", "size": 640, "enlarge": False}, (300, 200), (288, 192), (288, 192)),
        ({"side": "short", "size": 640, "max_side": 2560}, (20000, 20), (2560, 32), (2560, 32)),
        ({"side": "long", "size": 320, "pad": True}, (640, 480), (320, 240), (320, 256)),
        ({"side": "none", "pad": True}, (1, 1), (1, 1), (32, 32)),
        ({"side": "height", "size": 32, "multiple": 8, "pad": True, "min_width": 48}, (10, 20), (16, 32), (48, 32)),
        ({"side": "height", "size": 32, "multiple": 8, "max_side": 800}, (9000, 20), (800, 32), (800, 32)),
    ],
)
def test_frames(policy, size, resized, padded):
    frame = SizePolicy(**policy).frame(*size)
    assert (frame.resized, frame.padded) == (resized, padded)


@pytest.mark.parametrize("channels", [1, 3, 8])
def test_a_large_reduction_keeps_thin_lines(channels):
    image = np.zeros((256, 256, channels), np.uint8)
    image[:, ::16] = 240
    small = resize(image, (16, 16))
    assert small.shape == (16, 16, channels)
    assert (small == 15).all()
