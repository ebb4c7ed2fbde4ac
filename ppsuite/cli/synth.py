"""`ppsuite data synth`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ppsuite.cli.printing import Json, print_json


def synth(
    kind: Annotated[str, Argument(metavar="words|scenes|pages", help="Word crops, pictures with signs, or documents.")],
    out: Annotated[Path, Option(help="A new or empty folder.")],
    count: Annotated[int | None, Option(min=1, help="Default: 1000 words, 100 scenes or 100 pages.")] = None,
    seed: Annotated[int, Option(min=0, help="The same seed and fonts give the same pictures.")] = 0,
    fonts: Annotated[Path | None, Option(help="A font file or a folder of them. Default: the system's.")] = None,
    words: Annotated[Path | None, Option(help="A text file with one entry a line. Default: built-in text.")] = None,
    backgrounds: Annotated[Path | None, Option(help="A folder of pictures without text. Default: generated.")] = None,
    chars: Annotated[str | None, Option(help="All the characters that a label may hold.")] = None,
    size: Annotated[int | None, Option(min=16, max=4096, help="A word's height, or a scene's or page's side.")] = None,
    as_json: Json = False,
) -> None:
    """Render labelled text to train on."""
    from ppsuite.synth.saving import save

    made = save(
        kind, out, count, seed, fonts=fonts, words=words, backgrounds=backgrounds, chars=chars or None, size=size
    )
    if as_json:
        print_json(made)
    else:
        print(f"Wrote {made['images']} pictures with {made['words']} words to {out}. Train on them with --data {out}")
