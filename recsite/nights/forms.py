"""Each form's fields have the names under which the services report their errors."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from django import forms
from django.core.exceptions import BadRequest, ValidationError
from django.http import QueryDict
from django.utils import timezone
from django.utils.safestring import SafeString

from recsite.browse.access import MAX_FILM_ID
from recsite.catalog.queries import FilmSummary, get_film_summaries, resolve_references
from recsite.catalog.titles import MAX_TITLE_LENGTH
from recsite.clubs.models import Membership
from recsite.diary.forms import ViewingForm
from recsite.lists.queries import suggest_films
from recsite.nights.models import MAX_LOCATION_LENGTH, MAX_NIGHT_NAME_LENGTH
from recsite.nights.screenings import Screening
from recsite.nights.services import MAX_CANDIDATE_COUNT, NightPlan, get_time_zone_names

MAX_ID_DIGITS = 9


def parse_ids(parameters: QueryDict, name: str) -> list[int]:
    """Return the distinct values of the repeated parameter `name`, in order. Blank values are ignored."""
    values = [value for value in parameters.getlist(name) if value]
    if not all(value.isdecimal() and len(value) <= MAX_ID_DIGITS for value in values):
        raise BadRequest(f"{name}: Enter a whole number of at most {MAX_ID_DIGITS} digits.")
    return list(dict.fromkeys(map(int, values)))


def resolve_film_ids(references: Sequence[str]) -> list[int]:
    """Follows merges, which may have happened since the form was rendered."""
    film_ids = resolve_references(references)
    if film_ids.keys() != set(references):
        raise ValidationError("A chosen film is no longer in the catalogue.")
    return [film_ids[reference] for reference in references]


class LocalDateTimeField(forms.Field):
    """A wall-clock time. Django's `DateTimeField` would assume the site's zone, rather than the form's."""

    widget = forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")

    def to_python(self, value: Any) -> datetime | None:
        try:
            return datetime.fromisoformat(value).replace(tzinfo=None) if value else None
        except ValueError:
            raise ValidationError("Enter a date and a time, such as 2030-12-31 20:00.") from None


class TimeZoneSelect(forms.Select):
    """Django renders a template for each of the 600 options, which takes three times as long as the rest of a page."""

    def render(self, name: str, value: Any, attrs: dict[str, Any] | None = None, renderer: Any = None) -> SafeString:
        zone = value if value in get_time_zone_names() else None
        return _render_time_zone_select(name, zone, tuple(self.build_attrs(self.attrs, attrs).items()))


def _get_time_zone_choices() -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ")) for name in get_time_zone_names()]


@lru_cache(maxsize=16)
def _render_time_zone_select(name: str, zone: str | None, attributes: tuple[tuple[str, Any], ...]) -> SafeString:
    return forms.Select(choices=_get_time_zone_choices()).render(name, zone, dict(attributes))


class AttendeesForm(forms.Form):
    """The base of the forms that have attendees and a search for films. The search is a submit that saves nothing."""

    attendees = forms.TypedMultipleChoiceField(coerce=int, required=False, widget=forms.CheckboxSelectMultiple)
    q = forms.CharField(required=False, max_length=MAX_TITLE_LENGTH, widget=forms.SearchInput)

    def __init__(self, data: QueryDict | None, memberships: Sequence[Membership], initial: dict[str, Any]) -> None:
        self.search_text = data.get("q", "").replace("\0", "").strip()[:MAX_TITLE_LENGTH] if data else ""
        if data and "find" in data:
            initial = initial | {name: data.get(name) for name in self.base_fields}
            initial |= {name: parse_ids(data, name) for name in ("attendees", "films")}
            data = None
        super().__init__(data, initial=initial)
        choices = [(membership.member_id, membership.member.username) for membership in memberships]
        self.fields["attendees"].choices = choices  # type: ignore[attr-defined]
        self.fields["attendees"].error_messages["invalid_choice"] = "One of these people is no longer in the club."

    def find_films(self) -> list[FilmSummary]:
        """Only listed films, because the others must be able to see the one that is chosen."""
        return suggest_films(0, self.search_text) if self.search_text else []


class NightForm(AttendeesForm):
    films = forms.Field(required=False, widget=forms.MultipleHiddenInput)
    starts_at = LocalDateTimeField(label="Starts")
    closes_at = LocalDateTimeField(
        label="Voting closes", required=False, help_text="Leave it empty to vote until the night starts."
    )
    time_zone = forms.ChoiceField(
        choices=_get_time_zone_choices,
        widget=TimeZoneSelect,
        help_text="Both times are in this zone.",
    )
    name = forms.CharField(label="Name (optional)", required=False, max_length=MAX_NIGHT_NAME_LENGTH)
    location = forms.CharField(label="Where (optional)", required=False, max_length=MAX_LOCATION_LENGTH)

    def clean_films(self) -> list[int]:
        references = self.cleaned_data["films"] or []
        if len(references) > MAX_CANDIDATE_COUNT:
            raise ValidationError(f"Choose at most {MAX_CANDIDATE_COUNT} films.")
        return resolve_film_ids(references)

    def clean(self) -> None:
        if time_zone := self.cleaned_data.get("time_zone"):
            for name in ("starts_at", "closes_at"):
                try:
                    with timezone.override(time_zone):
                        self.cleaned_data[name] = forms.DateTimeField(required=False).clean(self.cleaned_data.get(name))
                except ValidationError, OverflowError:
                    self.add_error(name, "The clocks change then, so this time is skipped or repeated. Choose another.")

    def get_chosen_films(self) -> list[FilmSummary]:
        film_ids = parse_ids(self.data, "films") if self.is_bound else self.initial["films"]  # type: ignore[arg-type]
        return get_film_summaries(film_ids, include_withdrawn=True)

    def build_plan(self) -> NightPlan:
        values = self.cleaned_data
        details = {name: values[name] for name in ("starts_at", "time_zone", "closes_at", "name", "location")}
        return NightPlan(values["films"], values["attendees"], **details)


class ScreeningForm(AttendeesForm):
    film = forms.IntegerField(min_value=1, max_value=MAX_FILM_ID, error_messages={"required": "Choose the film."})
    screened_on = forms.DateField(
        label="Watched on", input_formats=["%Y-%m-%d"], widget=forms.DateInput({"type": "date"}, "%Y-%m-%d")
    )

    def clean_film(self) -> int:
        return resolve_film_ids([str(self.cleaned_data["film"])])[0]

    def get_selected_film_id(self) -> int | None:
        try:
            return int(self.fields["film"].clean(self["film"].value()))
        except ValidationError:
            return None

    def build_screening(self) -> Screening:
        return Screening(self.cleaned_data["film"], self.cleaned_data["screened_on"], self.cleaned_data["attendees"])


class ReplyForm(forms.Form):
    reply = forms.ChoiceField(choices=[("confirmed", "confirmed"), ("declined", "declined")])
    stars = ViewingForm.base_fields["stars"]
