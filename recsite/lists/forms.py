from typing import Any

from django import forms

from recsite.diary.text import MAX_REVIEW_LENGTH
from recsite.lists.models import MAX_LIST_NAME_LENGTH
from recsite.lists.services import MAX_ITEMS_PER_LIST


class ListForm(forms.Form):
    name = forms.CharField(max_length=MAX_LIST_NAME_LENGTH)
    description = forms.CharField(
        required=False, max_length=MAX_REVIEW_LENGTH, widget=forms.Textarea(attrs={"rows": 4})
    )
    is_ranked = forms.BooleanField(required=False, label="Ranked: show each film’s number")
    is_shared = forms.BooleanField(
        required=False,
        label="Shared: show it on my page",
        help_text="Members who are signed in can then read it, with its notes, while your privacy level is “named”.",
    )


class ClubListForm(ListForm):
    is_shared = None  # type: ignore[assignment]


class ItemForm(forms.Form):
    """A field that the request omits is None, and stays as it is."""

    rank = forms.IntegerField(required=False, min_value=1, max_value=MAX_ITEMS_PER_LIST)
    note = forms.CharField(required=False, max_length=MAX_REVIEW_LENGTH)

    def clean_note(self) -> Any:
        return self.cleaned_data["note"] if "note" in self.data else None
