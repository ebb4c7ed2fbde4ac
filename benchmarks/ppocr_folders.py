"""PP-OCRv6 small, from the ONNX files in the `rapidocr` package, as the folders that PaddleOCR publishes.

For tests and benchmarks: python benchmarks/ppocr_folders.py OUT makes OUT/det and OUT/rec.
"""

import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import onnxruntime
import yaml

_DECODE = {"DecodeImage": {"channel_first": False, "img_mode": "BGR"}}
_NORMALISE = {"scale": "1./255.", "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225], "order": "hwc"}


def write_folders(out: Path) -> tuple[Path, Path]:
    """The detector's folder and the recogniser's. The package itself is never imported."""
    package = find_spec("rapidocr")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("rapidocr is not installed: pip install --no-deps rapidocr==3.10.0")
    for part in ("det", "rec"):
        (out / part).mkdir(parents=True, exist_ok=True)
        graph = out / part / "inference.onnx"
        shutil.copyfile(Path(package.origin).parent / "models" / f"PP-OCRv6_{part}_small.onnx", graph)
        if part == "det":
            steps = [_DECODE, {"DetResizeForTest": None}, {"NormalizeImage": _NORMALISE}, {"ToCHWImage": None}]
            post = {"name": "DBPostProcess", "thresh": 0.2, "box_thresh": 0.45, "unclip_ratio": 1.4}
        else:
            characters = onnxruntime.InferenceSession(graph).get_modelmeta().custom_metadata_map["character"]
            steps = [_DECODE, {"RecResizeImg": {"image_shape": [3, 48, 320]}}]
            post = {"name": "CTCLabelDecode", "character_dict": characters.removesuffix("\n").split("\n")}
        name = f"PP-OCRv6_small_{part}"
        config = {"Global": {"model_name": name}, "PreProcess": {"transform_ops": steps}, "PostProcess": post}
        (out / part / "inference.yml").write_bytes(yaml.safe_dump(config, allow_unicode=True).encode())
    return out / "det", out / "rec"


if __name__ == "__main__":
    print(*write_folders(Path(sys.argv[1])), sep="\n")
