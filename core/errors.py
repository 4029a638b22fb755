"""Every error that a user can cause or should hear of. Each message gives cause and remedy.

HousefitError
├── InputError          the sales, houses or options are wrong
├── TooLargeError       past a stated limit
├── NotFoundError       no such model, version or job
├── ConflictError       not possible in the present state
├── BusyError           the training queue is full
└── StoreError          the disk or bucket failed, or a version is damaged
"""

from typing import NamedTuple


class HousefitError(Exception):
    """The root of the tree."""


class Problem(NamedTuple):
    """One fault in the input. `loc` is (row index, field), (field,), (option,) or empty."""

    msg: str
    loc: tuple[int | str, ...] = ()
    type: str = "value_error"


RowProblems = dict[int, list[Problem]]  # By row index.


class InputError(HousefitError):
    """Raised with one or more problems; a plain message is a problem with no location."""

    def __init__(self, *problems: Problem | str) -> None:
        super().__init__(*problems)
        self.problems = [Problem(each) if isinstance(each, str) else each for each in problems]

    def __str__(self) -> str:
        return " ".join(problem.msg for problem in self.problems)


class TooLargeError(HousefitError):
    pass


class NotFoundError(HousefitError):
    pass


class ConflictError(HousefitError):
    pass


class BusyError(HousefitError):
    pass


class StoreError(HousefitError):
    pass
