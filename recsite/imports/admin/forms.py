from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from recsite.tabular.forms import DateOrderField, ScaleField
from recsite.tabular.limits import MB
from recsite.tabular.options import MAX_DATASET_NAME_LENGTH, ImportOptions

MAX_UPLOAD_BYTES = 2048 * MB
MAX_UPLOAD_FILE_COUNT = 20


class ImportOptionsForm(forms.Form):
    dataset = forms.CharField(
        label="Name of the data set",
        max_length=MAX_DATASET_NAME_LENGTH,
        required=False,
        help_text="For ratings. Empty means the file's name. Giving a name that is in use replaces that data set.",
    )
    scale = ScaleField()
    dates = DateOrderField()

    def get_options(self) -> ImportOptions:
        return ImportOptions(self.cleaned_data["dataset"], self.cleaned_data["scale"], self.cleaned_data["dates"])


class MultipleFileInput(forms.FileInput):
    allow_multiple_selected = True


class MultipleFileField(forms.FileField):
    widget = MultipleFileInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile[bytes]]:
        files = [forms.FileField.clean(self, file) for file in data or [None]]
        if len(files) > MAX_UPLOAD_FILE_COUNT or sum(file.size for file in files) > MAX_UPLOAD_BYTES:
            raise forms.ValidationError(
                f"That is over the limit of {MAX_UPLOAD_FILE_COUNT} files or {MAX_UPLOAD_BYTES // MB:,} MB. "
                "Zip the files, or run `recsite import_data` on the server."
            )
        return files


class UploadForm(ImportOptionsForm):
    uploads = MultipleFileField(
        label="Files",
        max_length=200,
        help_text=f"A ZIP or tar archive, or the files themselves, up to {MAX_UPLOAD_BYTES // MB:,} MB.",
    )
    field_order = ["uploads"]
