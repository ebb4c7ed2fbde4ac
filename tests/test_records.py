import pytest

from ppsuite.files import whole_file, whole_folder
from ppsuite.records import Instances


def test_instances_slice_like_arrays():
    found = Instances.of(polygons=[[[0, 0], [4, 0], [0, 3]], [[1, 1], [5, 1], [1, 9]]], scores=[0.2, 0.9], texts="ab")
    kept = found[found.scores > 0.5]
    assert (kept.boxes.tolist(), list(kept.texts), kept.polygons[0].shape) == ([[1, 1, 5, 9]], ["b"], (3, 2))
    assert list(found[0].texts) == ["a"]


def test_joining_fills_fields_that_some_lack():
    joined = Instances.concat(
        [Instances.of(boxes=[0, 0, 1, 1]), Instances.of(boxes=[0, 0, 2, 2], scores=[0.5], texts="x")]
    )
    assert (joined.scores.tolist(), list(joined.texts), joined.polygons) == ([1, 0.5], ["", "x"], None)


def test_fields_must_align():
    with pytest.raises(ValueError, match="2 scores for 1 boxes"):
        Instances.of(boxes=[0, 0, 1, 1], scores=[1, 1])


def test_a_failed_write_leaves_what_was_there(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(OSError, match="full"), whole_file(tmp_path / "a.txt") as file, whole_folder(tmp_path / "b"):
        file.write_text("ne")
        raise OSError("the disk is full")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a.txt": "old"}
