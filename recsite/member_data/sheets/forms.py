"""The form on a preview that changes how one sheet is read."""

from typing import Any

from django import forms
from django.forms import BoundField
from django.http import QueryDict

from recsite.member_data.models import Kind
from recsite.member_data.sheets.columns import ROLE_LABELS
from recsite.member_data.sheets.storage import SheetSummary
from recsite.tabular.forms import INFER_CHOICE, DateOrderField, ScaleField
from recsite.tabular.options import NO_LIST, ImportOptions
from recsite.tabular.written_ratings import SCALES

UNUSED_COLUMN = "none"
OUT_OF_TEN_BUTTON = "out_of_ten"
KIND_CHOICES = [(Kind.SEEN, "Films I have seen"), (Kind.WATCHLIST, "My watchlist"), (NO_LIST, "Left out")]


class SheetForm(forms.Form):
    """Has one field per role, whose value is a column's index. A field that is left empty is inferred again."""

    # A sheet that is left out needs no answers, so the server reports the missing ones.
    use_required_attribute = False

    scale = ScaleField(SCALES)
    dates = DateOrderField()
    kind = forms.ChoiceField(label="Films without a rating are", choices=[INFER_CHOICE, *KIND_CHOICES], required=False)
    is_skipped = forms.BooleanField(label="Leave this sheet out", required=False)

    def __init__(
        self, summary: SheetSummary, data: QueryDict | None, prefix: str, form_id: str, can_skip: bool
    ) -> None:
        options, self.mapping = summary
        super().__init__(data, prefix=prefix, initial=dict(vars(options)))
        names = self.mapping.column_names
        choices = [*((str(index), name) for index, name in enumerate(names)), (UNUSED_COLUMN, "No column")]
        for role, label in ROLE_LABELS.items():
            self.fields[role] = forms.ChoiceField(label=label, choices=choices, required=False)
            name = self.mapping.roles.get(role)
            self.initial[role] = str(names.index(name)) if name else UNUSED_COLUMN
        self.order_fields(["title", "year", "rating", "scale", "date", "dates", "watched", "kind", *ROLE_LABELS])
        for subject in self.mapping.questions:
            field: Any = self.fields[subject]
            field.choices = [("", "Choose…"), *(choice for choice in field.choices if choice[0] != "")]
            self.initial[subject] = ""
        if not can_skip:
            del self.fields["is_skipped"]
        for field in self.fields.values():
            field.widget.attrs["form"] = form_id

    @property
    def options(self) -> ImportOptions:
        data, names = self.cleaned_data, self.mapping.column_names
        columns = {
            role: "" if data[role] == UNUSED_COLUMN else names[int(data[role])] for role in ROLE_LABELS if data[role]
        }
        is_skipped = data.get("is_skipped", False)
        scale = 10 if self.mapping.may_be_out_of_ten and OUT_OF_TEN_BUTTON in self.data else data["scale"]
        return ImportOptions(
            scale=scale, dates=data["dates"], kind=data["kind"], columns=columns, is_skipped=is_skipped
        )

    @property
    def questions(self) -> list[tuple[BoundField, str]]:
        return [(self[subject], question) for subject, question in self.mapping.questions.items()]

    @property
    def other_fields(self) -> list[BoundField]:
        return [field for field in self if field.name not in (*self.mapping.questions, "is_skipped")]

    @property
    def column_headings(self) -> list[tuple[str, str]]:
        """The name of each column, and a description of how it is read, which is empty if it is unused."""
        suffixes = {
            "rating": f", out of {self.mapping.scale}" if self.mapping.scale else "",
            "date": f", {self.mapping.dates.replace('-', ' ')}" if self.mapping.dates else "",
        }
        labels = [(name, ROLE_LABELS[role] + suffixes.get(role, "")) for role, name in self.mapping.roles.items()]
        return [
            (name, "; ".join(label for labeled_name, label in labels if labeled_name == name))
            for name in self.mapping.column_names
        ]


def build_sheet_forms(
    summaries: list[SheetSummary], data: QueryDict | None = None, form_id: str = ""
) -> list[SheetForm]:
    """`form_id` is the id of the HTML form that submits the fields."""
    return [
        SheetForm(summary, data, f"sheet{index}", form_id, len(summaries) > 1)
        for index, summary in enumerate(summaries)
    ]


def has_sheet_fields(data: QueryDict) -> bool:
    return "sheet0-kind" in data
