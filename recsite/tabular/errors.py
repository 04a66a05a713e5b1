"""The subclasses of `InputError` that callers handle separately."""

from typing import Literal

from recsite.core.errors import InputError

type OptionName = Literal["dataset", "scale", "dates", "kind", "columns"]


class LimitError(InputError):
    """The input exceeds a limit. Unlike after a syntax error, no other parser or delimiter should be tried."""


class AmbiguousInputError(InputError):
    """The input has several interpretations. `option` names the field of `ImportOptions` that selects one.

    The message mentions no flag or widget: a form attaches it to the field `option`, and a command appends its flag.
    """

    def __init__(self, message: str, *, option: OptionName) -> None:
        super().__init__(message)
        self.option = option
