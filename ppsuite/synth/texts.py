"""What synthetic pictures say: words, names, numbers, prices, dates, codes, addresses and punctuation."""
# ruff: noqa: SIM905

import string
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from random import Random
from typing import Literal

from ppsuite.synth.vocabulary import COMMON, FREQUENT, MONTHS, NAMES

#: Where text stands, which decides the mix of words, figures and punctuation.
Register = Literal["sign", "prose", "form", "figure"]

_VISIBLE = string.digits + string.ascii_letters + string.punctuation
_BY_RANK = list(accumulate(1 / (rank + 4) for rank in range(len(FREQUENT))))
_ENDINGS = ["s", "s", "s", "ed", "ing", "er", "ly", "'s", "ers", "able", "ment", "al", "ness", "ion"]
_UNITS = "% % % kg g ml L km m cm mm lb oz GB MB px V W x k th st nd am pm + ft".split()
_PUNCTUATED = ["{},"] * 14 + ["{}."] * 14 + ["{}:"] * 5 + "{}; {}! {}! {}? {}? ({}) ({} {}) {}), {}). [{}]".split()
_PUNCTUATED += """"{}" "{} {}" {}," {}." '{}' {}... {}* *{} #{} @{} {}- -{} <{}> {{{}}} {}() `{}` ~{} {}/ _{}""".split()
_SYMBOLS = "& & & & - - - / + = | * : % @ # $ > < x -- ... -> ? !".split()
#: For each register, the shares of: frequent words, figures, punctuation, capitals, and first capitals.
_MIXES = {
    "sign": (0.12, 0.13, 0.07, 0.55, 0.27),
    "prose": (0.42, 0.07, 0.16, 0.03, 0.12),
    "form": (0.1, 0.32, 0.18, 0.25, 0.4),
    "figure": (0, 1, 0.04, 0, 0),
}


def token(dice: Random, register: Register, vocabulary: Sequence[str] = ()) -> str:
    """One piece of text as it would stand between spaces. Its words are the `vocabulary`'s if there is one."""
    frequent, figures, punctuated, capitals, titles = _MIXES[register]
    if dice.random() < figures:
        text = dice.choice(_FIGURES)(dice)
    else:
        if vocabulary:
            text = dice.choice(vocabulary)
        else:
            text = dice.choices(FREQUENT, cum_weights=_BY_RANK)[0] if dice.random() < frequent else _word(dice)
        case = dice.random()
        text = text.upper() if case < capitals else text[0].upper() + text[1:] if case < capitals + titles else text
    return dice.choice(_PUNCTUATED).format(text) if dice.random() < punctuated else text


def _word(dice: Random) -> str:
    kind = dice.random()
    if kind < 0.25:
        return _invented(dice)
    if kind < 0.33:
        return dice.choice(NAMES)
    if kind < 0.37:
        return "".join(dice.choices(string.ascii_lowercase, k=dice.randint(1, 7)))
    word = dice.choice(COMMON)
    if kind < 0.4:
        other = dice.choice(COMMON)
        return word + dice.choice(("-" + other, "-" + other, "/" + other, "_" + other, other.title(), other))
    if kind < 0.55:
        ending = dice.choice(_ENDINGS)
        return (word.removesuffix("e") if ending[0] in "aei" else word) + ending
    return word


@cache
def _followers() -> dict[str, list[str]]:
    """The letters that follow each two in the built-in words; a space starts and ends a word."""
    table = defaultdict(list)
    for word in COMMON + NAMES:
        padded = f"  {word.lower()} "
        for i in range(len(padded) - 2):
            table[padded[i : i + 2]].append(padded[i + 2])
    return table


def _invented(dice: Random) -> str:
    """A pronounceable word that no list holds, so that a recogniser reads letters instead of recalling words."""
    word, table = "  ", _followers()
    while len(word) < 16 and (letter := dice.choice(table[word[-2:]])) != " ":
        word += letter
    return word[2:]


def _digits(dice: Random, count: int) -> str:
    return f"{dice.randrange(10**count):0{count}}"


def _number(dice: Random) -> str:
    value = int(10 ** dice.uniform(0, dice.choice((1.5, 3, 4, 7))))
    decimal = f"{value % 1000}.{_digits(dice, dice.randint(1, 3))}"
    forms = (value, value, value, f"{value:,}", decimal, f"{value % 1000}{dice.choice(_UNITS)}")
    return dice.choice(("",) * 16 + ("-", "+", "#", "x")) + str(dice.choice(forms))


def _price(dice: Random) -> str:
    cents = dice.choice(("00", "99", "50", _digits(dice, 2), _digits(dice, 2), _digits(dice, 2)))
    whole = int(10 ** dice.uniform(-0.3, dice.choice((2, 2, 5))))
    amount = dice.choice((f"{whole:,}.{cents}",) * 6 + (f"{whole},{cents}", str(whole)))
    return dice.choice(("", "", "", "", "$", "$", "$", "-", "£", "€")) + amount


def _date(dice: Random) -> str:
    year, month, day = dice.randint(1950, 2039), dice.randint(1, 12), dice.randint(1, 31)
    name, mark = MONTHS[month - 1], dice.choice("//-.")
    forms = (f"{day:02}{mark}{month:02}{mark}{year}", f"{month}/{day}/{year % 100:02}", f"{year}-{month:02}-{day:02}")
    return dice.choice((*forms, f"{day}-{name[:3]}-{year}", str(year), str(year), name, name[:3]))


def _time(dice: Random) -> str:
    return f"{dice.randrange(24):0{dice.randint(1, 2)}}:{dice.randrange(60):02}" + dice.choice(
        ("", "", "", "am", "PM", f":{dice.randrange(60):02}")
    )


def _code(dice: Random) -> str:
    """Telephone, serial and order numbers."""
    alphabets = (string.digits,) * 3 + (string.ascii_uppercase, string.ascii_uppercase + string.digits * 2)
    groups = ["".join(dice.choices(dice.choice(alphabets), k=dice.randint(1, 5))) for _ in range(dice.randint(1, 3))]
    return dice.choice(("", "", "-", "-", "-", ".", "/")).join(groups)


def _address(dice: Random) -> str:
    name, site = dice.choice(NAMES).lower().strip("."), dice.choice(COMMON)
    domain = site + dice.choice((".com", ".com", ".org", ".net", ".io", ".co.uk"))
    forms = (f"{name}@{domain}", f"www.{domain}", f"WWW.{domain.upper()}", f"https://{domain}/", domain)
    return dice.choice(
        (*forms, f"{name}_{site}.{dice.choice(('pdf', 'txt', 'jpg'))}", f"/{site}/{name}", f"C:\\{site}")
    )


def _jumble(dice: Random) -> str:
    """Any characters at all, so that the rare ones are learnt too."""
    return "".join(dice.choices(_VISIBLE, k=dice.randint(2, 8)))


def _symbol(dice: Random) -> str:
    return dice.choice(_SYMBOLS)


_FIGURES = [_number] * 6 + [_price] * 4 + [_date] * 2 + [_code] * 3 + [_time, _address, _jumble, _symbol]
