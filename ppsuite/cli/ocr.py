"""`ppsuite ocr`."""

from typing import TYPE_CHECKING

from ppsuite.cli.options import Chars, Det, Device, Engine, Inputs, Out, Rec, Threads, Threshold, To
from ppsuite.cli.predict import open_results, print_predictions
from ppsuite.cli.printing import Json

if TYPE_CHECKING:
    from ppsuite.runtime.prediction import Prediction


def ocr(
    inputs: Inputs,
    det: Det = None,
    rec: Rec = None,
    chars: Chars = None,
    out: Out = None,
    to: To = None,
    threshold: Threshold = None,
    device: Device = "cpu",
    engine: Engine = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Find and read the text in pictures and documents."""
    from ppsuite import load

    alone = len(inputs) == 1 and not inputs[0].is_dir()

    def in_words(prediction: "Prediction") -> str:
        """One picture gives its text alone. Several each get a heading, as from `head`."""
        if alone and prediction.page is None:
            return prediction.text or ""
        page = "" if prediction.page is None else f" page {prediction.page}"
        return f"==> {prediction.name}{page} <==\n{prediction.text}\n"

    model = load(
        "ocr", det=det, rec=rec, chars=chars, threshold=threshold, device=device, engine=engine, threads=threads
    )
    print_predictions(model, inputs, open_results(out, to), None if as_json else in_words)
