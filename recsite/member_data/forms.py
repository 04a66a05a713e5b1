from typing import Any

from django import forms

from recsite.accounts.limits import MAX_MEMBER_UPLOAD_BYTES, MIB
from recsite.catalog.titles import MAX_TITLE_LENGTH
from recsite.core.errors import InputError
from recsite.member_data.models import Kind
from recsite.tabular.errors import AmbiguousInputError
from recsite.tabular.forms import INFER_CHOICE, DateOrderField, ScaleField
from recsite.tabular.options import ImportOptions
from recsite.tabular.values import VALID_YEARS, clean_text
from recsite.tabular.written_ratings import SCALES


class UploadForm(forms.Form):
    file = forms.FileField(
        label="Your file", help_text=f"ZIP, CSV, JSON or .xlsx, up to {MAX_MEMBER_UPLOAD_BYTES // MIB} MB."
    )
    scale = ScaleField(SCALES)
    dates = DateOrderField()
    kind = forms.ChoiceField(
        label="A list without ratings is",
        choices=[INFER_CHOICE, (Kind.WATCHLIST, "My watchlist"), (Kind.SEEN, "Films I have seen")],
        required=False,
    )
    is_ambiguous = False

    def clean_file(self) -> Any:
        file = self.cleaned_data["file"]
        if file.size > MAX_MEMBER_UPLOAD_BYTES:
            raise forms.ValidationError(f"The file is larger than the limit of {MAX_MEMBER_UPLOAD_BYTES // MIB} MB.")
        return file

    @property
    def options(self) -> ImportOptions:
        data = self.cleaned_data
        return ImportOptions(scale=data["scale"], dates=data["dates"], kind=data["kind"])

    def add_input_error(self, error: InputError) -> None:
        """Attach `error` to the field whose option resolves it, or else to the form."""
        field_name = error.option if isinstance(error, AmbiguousInputError) else None
        self.is_ambiguous = field_name is not None
        self.add_error(field_name, str(error))


class FilmForm(forms.Form):
    title = forms.CharField(max_length=MAX_TITLE_LENGTH)
    year = forms.IntegerField(
        min_value=VALID_YEARS[0], max_value=VALID_YEARS[-1], help_text="The year of its first release."
    )

    def clean_title(self) -> Any:
        # `clean_text` can empty a title or lengthen it, so the field validates the result again.
        return self.fields["title"].clean(clean_text(self.cleaned_data["title"]))
