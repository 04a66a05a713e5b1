import shutil
from typing import Any

from django import forms
from django.conf import settings
from django.template.defaultfilters import filesizeformat

from recsite.accounts.models import SiteOptions
from recsite.accounts.site_options import get_site_options
from recsite.config import parse_contact
from recsite.imports.recommended import RatingsStatus
from recsite.tabular.values import clean_text

# The fields that `RECSITE_SYNC_CONTACT` overrides.
OVERRIDDEN_FIELDS = ("contact", "is_sync_enabled")


class SetupForm(forms.Form):
    name = forms.CharField(label="The site’s name", max_length=SiteOptions.MAX_NAME_LENGTH)
    contact = forms.CharField(label="Your email or web address", max_length=200, required=False)
    is_sync_enabled = forms.BooleanField(label="Sync with Wikidata and Wikipedia", required=False)
    are_posters_enabled = forms.BooleanField(label="Download and show posters", required=False)
    install_ratings = forms.BooleanField(required=False)

    def __init__(self, data: Any, ratings_status: RatingsStatus) -> None:
        super().__init__(data, initial=vars(get_site_options()))
        self.recommended_set = ratings_status.recommended_set
        self.needs_download = ratings_status.is_offered and not ratings_status.is_installed
        for field_name in OVERRIDDEN_FIELDS:
            self.fields[field_name].disabled = bool(settings.SYNC_CONTACT)

    def clean_name(self) -> str:
        """The name goes into a mail's subject, so it is one line."""
        name: str = self.fields["name"].clean(clean_text(self.cleaned_data["name"]))
        return name

    def clean_contact(self) -> str:
        try:
            return parse_contact(self.cleaned_data["contact"])
        except ValueError as error:
            raise forms.ValidationError(f"This {error}, such as films@example.org.") from None

    def clean_install_ratings(self) -> bool:
        is_requested: bool = self.cleaned_data["install_ratings"]
        free_bytes, min_bytes = shutil.disk_usage(settings.DATA_DIR).free, self.recommended_set.min_disk_bytes
        if is_requested and self.needs_download and free_bytes < min_bytes:
            raise forms.ValidationError(
                f"This needs {filesizeformat(min_bytes)} of disk space, and {filesizeformat(free_bytes)} is free."
            )
        return is_requested

    def clean(self) -> None:
        calls_wikimedia = self.cleaned_data["is_sync_enabled"] or self.cleaned_data["are_posters_enabled"]
        if calls_wikimedia and self.cleaned_data.get("contact") == "":
            self.add_error("contact", "The sync and posters need this: Wikimedia asks every client for a contact.")
