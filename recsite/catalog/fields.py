"""The model field of a list-valued film attribute that needs no table of its own."""

from typing import Any

from django import forms
from django.db import models

from recsite.catalog.cells import normalize_names


class StringListFormField(forms.CharField):
    """Edits a list of strings in a text area, one item per line."""

    widget = forms.Textarea(attrs={"rows": 3})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return list(normalize_names((value or "").splitlines()))

    def run_validators(self, value: Any) -> None:
        # The validators of CharField take a string: in the repr of a list, a null character is escaped.
        super().run_validators(self.prepare_value(value))


class StringListField(models.JSONField):
    """A list of strings, stored as a JSON array. Declare it with `default=list, blank=True`."""

    def formfield(self, *args: Any, **kwargs: Any) -> Any:
        # JSONField.formfield would pass `encoder` and `decoder`, which CharField does not accept.
        return models.Field.formfield(self, form_class=StringListFormField, show_hidden_initial=False, **kwargs)
