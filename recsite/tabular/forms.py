"""Form fields for `ImportOptions.scale` and `ImportOptions.dates`. Each cleans to None when it is left empty."""

from collections.abc import Sequence

from django import forms

INFER_CHOICE = "", "As the file shows"


class ScaleField(forms.TypedChoiceField):
    def __init__(self, scales: Sequence[int] = (5, 10)) -> None:
        choices = [INFER_CHOICE, *((scale, f"Out of {scale}") for scale in scales)]
        super().__init__(label="Ratings are", choices=choices, coerce=int, empty_value=None, required=False)


class DateOrderField(forms.TypedChoiceField):
    def __init__(self) -> None:
        choices = [INFER_CHOICE, ("day-first", "1 February"), ("month-first", "January 2")]
        super().__init__(label="01/02/2024 means", choices=choices, empty_value=None, required=False)
