"""What one column holds, judged by its name and a bounded sample of its cells."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from core import limits
from core.columns import names
from core.columns.description import Column
from core.errors import InputError, Problem, TooLargeError
from core.tables.cells import Cells
from core.tables.dates import parse_date
from core.tables.numbers import Written, is_lone_dash, is_measure, is_money, parse_number
from core.tables.spelling import BLANKS, NO, NOTHINGS, YES, fold, level_key, quoted, text_of, tidy

_STRAY_SHARE = 0.02  # Of cells that may be junk in a column of numbers or dates.
_MANY_VALUES = 20  # More distinct numbers than this are a measure, not labels.
_ORDINAL = re.compile(
    r"[号號线線区區期]|^(?:st|nd|rd|th|er|e|[a-ln-z])$"
)  # Line 4 is not twice line 2.
_BARE_NUMBER = re.compile(r"[\d.]+")


def filled_sample(cells: Cells) -> dict[str, int]:
    """The sample as text, less what is a blank among numbers."""
    texts = {text_of(value): count for value, count in cells.sample.items()}
    return {
        text: count
        for text, count in texts.items()
        if fold(text) not in NOTHINGS and not (len(text) < 12 and is_lone_dash(text))
    }


def holds_dates(name: str, sample: dict[str, int]) -> bool:
    """Bare numbers, such as 20240131, are dates only under a name that says so."""
    is_named, allowed = names.says_date(name), _strays_allowed(sample)
    dated = 0
    for text, count in sample.items():
        is_bare = _BARE_NUMBER.fullmatch(text.strip()) and text.count(".") < 2
        if (is_named or not is_bare) and parse_date(text) != (None, None):
            dated += count
        elif (allowed := allowed - (count if re.search(r"\d", text) else 1)) < 0:
            return False
    return dated > 0 and not (names.says_money(name) and all(map(_BARE_NUMBER.fullmatch, sample)))


def _strays_allowed(sample: dict[str, int]) -> float:
    rows = sum(sample.values())
    return max(_STRAY_SHARE * rows, rows >= 10)


def as_number(name: str, sample: dict[str, int], *, is_price: bool = False) -> Column | None:
    """The column, with its unit, if its cells are numbers but for a few."""
    numbers = {text: number for text in sample if (number := parse_number(text))}
    if not numbers:
        return None
    unit, power = _shared_unit(name, [(number, sample[text]) for text, number in numbers.items()])
    column = Column(name, unit=unit, power=power)
    others = [text for text in numbers if numbers[text].unit not in ("", unit)]
    others = [text for text in others if not column.takes_unit(numbers[text].unit)]
    mixed = [text for text in others if is_measure(numbers[text].unit)]
    allowed = _strays_allowed(sample)
    if sum(map(sample.__getitem__, mixed)) > allowed and len(numbers) > 0.9 * len(sample):
        _refuse_mixed_units(
            name, mixed[0], next((text for text in numbers if text not in mixed), mixed[-1])
        )

    junk = [text for text in sample if text not in numbers and fold(text).lstrip("-") != "inf"]
    words = [text for text in junk if not re.search(r"\d", text)]
    # Among many distinct numbers, "on request" is one more spelling of a blank, however common.
    is_spread = len(numbers) > max(_MANY_VALUES, 5 * len(words))
    strays = sum(sample[text] for text in {*junk, *others} - set(words if is_spread else ()))
    is_spoilt = strays > (5 * allowed if is_spread else allowed) or _ORDINAL.search(unit)
    if is_spoilt and not is_price:
        return None
    return replace(column, blanks=blank_words(sample))


def blank_words(sample: dict[str, int]) -> tuple[str, ...]:
    """Words that recur among numbers or dates."""
    words = {
        fold(text) for text, count in sample.items() if count > 2 and not re.search(r"\d", text)
    }
    return tuple(sorted(words))


def _shared_unit(name: str, numbers: list[tuple[Written, int]]) -> tuple[str, int]:
    """The unit that most cells carry, and the power of ten that is part of it."""
    units: Counter[str] = Counter()
    powers: Counter[int] = Counter()
    for number, count in numbers:
        units[number.unit] += count
        powers[number.power] += count
    unit = max(units, key=lambda each: (units[each] * bool(each), each))
    if not is_money(unit) and units[unit] < units[""]:
        unit = ""
    power = powers.most_common(1)[0][0]
    # Prices are quoted in 万, and "500M" to the station is not half a billion.
    is_kept = power == 4 or (len(powers) == 1 and not is_money(unit) and not names.says_money(name))
    return unit, power if is_kept else power_named(name)


def power_named(name: str) -> int:
    return 4 if re.search("[万萬]", name) else 0


def _refuse_mixed_units(name: str, one: str, other: str) -> None:
    message = (
        f"{quoted(name)} mixes units, as in {quoted(other)} and {quoted(one)}. "
        f"Convert its cells to one unit, or leave it out with exclude={name}."
    )
    raise InputError(Problem(message, (name,)))


def as_category(name: str, cells: Cells) -> Column:
    """The column with every level, each under its commonest spelling."""
    values, _, counts = cells.distinct
    if len(values) > 2 * limits.MAX_LEVELS:  # Spellings of one level may yet merge.
        raise _too_many_levels(name)
    texts = [tidy(text_of(value)) for value in values.to_pylist()]
    keys = [level_key(text) for text in texts]
    is_yes_no = set(keys) - BLANKS - {"na"} <= YES | NO and bool(set(keys) & (YES | NO))
    spellings: dict[str, Counter[str]] = {}
    for key, text, count in zip(keys, texts, counts.tolist(), strict=True):
        if is_yes_no:
            key = "yes" if key in YES else "no" if key in NO else ""
        if key not in BLANKS:
            spelling = re.sub(r"[.,]0+$", "", text) if key.isdecimal() else text
            spellings.setdefault(key, Counter())[spelling] += count
    if len(spellings) > limits.MAX_LEVELS:
        raise _too_many_levels(name)
    levels = tuple(_best_spelling(spellings[key]) for key in sorted(spellings))
    return Column(name, "category", levels=levels, is_yes_no=is_yes_no)


def _best_spelling(counts: Counter[str]) -> str:
    """The commonest, though a code with its leading zeros comes first."""
    return min(counts, key=lambda text: (-len(text) * text.isdecimal(), -counts[text], text))


def _too_many_levels(name: str) -> TooLargeError:
    return TooLargeError(
        f"{quoted(name)} has over {limits.MAX_LEVELS:,} levels. "
        f"Group them, or leave it out with exclude={name}."
    )


def holds_codes(name: str, cells: Cells, sample: Any) -> bool:
    """Whether numbers are labels: by the name, or by leading zeros to one width."""
    if not np.array_equal(sample, np.round(sample)):
        return False
    if names.says_postcode(name) or (names.says_code(name) and not names.says_money(name)):
        return True
    widths = {len(cell) for cell in cells.head}
    is_padded = any(cell[0] == "0" and cell.isdecimal() for cell in cells.head)
    return is_padded and len(widths) == 1 and min(widths) > 3
