from datetime import date
from typing import Self

from django import forms
from django.core.exceptions import BadRequest
from django.http import QueryDict

from recsite.browse.access import MAX_FILM_ID
from recsite.diary.models import Viewing
from recsite.diary.queries import MAX_QUERY_LENGTH, DiaryFilter
from recsite.diary.services import clean_viewing_date
from recsite.diary.text import clean_review, clean_tags
from recsite.ratings.services import SCALE_MESSAGE

STAR_CHOICES = [f"{half_stars / 2:g}" for half_stars in range(1, 11)]


class ViewingForm(forms.Form):
    """`diary/form.html` writes the fields by hand, because Django's widgets take longer than the rest of the page."""

    watched_on = forms.DateField(required=False, input_formats=["%Y-%m-%d"])
    stars = forms.ChoiceField(
        required=False,
        choices=[(choice, choice) for choice in STAR_CHOICES],
        error_messages={"invalid_choice": SCALE_MESSAGE},
    )
    review = forms.CharField(required=False)
    tags = forms.CharField(required=False)
    is_rewatch = forms.BooleanField(required=False)
    is_spoiler = forms.BooleanField(required=False)
    is_private = forms.BooleanField(required=False)

    @classmethod
    def from_viewing(cls, viewing: Viewing) -> Self:
        initial = {name: getattr(viewing, name) for name in ("review", "is_rewatch", "is_spoiler", "is_private")}
        initial["watched_on"] = viewing.watched_on.isoformat() if viewing.watched_on else ""
        initial["stars"] = f"{viewing.stars:g}" if viewing.stars else ""
        return cls(initial=initial | {"tags": ", ".join(viewing.tags)})

    def clean_watched_on(self) -> date | None:
        watched_on = self.cleaned_data["watched_on"]
        return clean_viewing_date(watched_on) if watched_on else None

    def clean_review(self) -> str:
        return clean_review(self.cleaned_data["review"])

    def clean_tags(self) -> list[str]:
        return clean_tags([self.cleaned_data["tags"]])

    def apply_to(self, viewing: Viewing) -> Viewing:
        for name, value in self.cleaned_data.items():
            setattr(viewing, name, (float(value) if value else None) if name == "stars" else value)
        return viewing


class DiaryFilterForm(forms.Form):
    q = forms.CharField(required=False, max_length=MAX_QUERY_LENGTH)
    tag = forms.CharField(required=False, max_length=MAX_QUERY_LENGTH)
    year = forms.IntegerField(required=False, min_value=1, max_value=9999)
    month = forms.IntegerField(required=False, min_value=1, max_value=12)
    film = forms.IntegerField(required=False, min_value=1, max_value=MAX_FILM_ID)
    reviews = forms.BooleanField(required=False)


def parse_diary_filter(parameters: QueryDict) -> DiaryFilter:
    form = DiaryFilterForm(parameters)
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise BadRequest(f"{name}: {errors[0]}")
    return DiaryFilter(**form.cleaned_data)
