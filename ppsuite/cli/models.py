"""`ppsuite models`."""

from typing import Annotated

from typer import Argument

from ppsuite.cli.printing import Json, print_json, print_rows
from ppsuite.errors import unknown


def models(
    name: Annotated[str | None, Argument(help="Print this model's card.")] = None, as_json: Json = False
) -> None:
    """List the bundled models, or print the card of one."""
    from ppsuite.runtime.folder import bundled_cards

    cards = bundled_cards()
    if name is None:
        print_rows([{key: value for key, value in card.items() if key != "card"} for card in cards.values()], as_json)
    elif name not in cards:
        raise unknown("bundled model", name, cards)
    elif as_json:
        print_json(cards[name])
    else:
        print(cards[name]["card"], end="")
