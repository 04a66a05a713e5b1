"""Submits the admin's film form."""

from django.db.models import Model
from django.urls import reverse


def submit_film_form(client, film, **changes):
    """Post every field of the form and of its inlines, as a browser does, with `changes` applied."""
    url = reverse("admin:catalog_film_change", args=[film.pk])
    context = client.get(url).context
    forms = [context["adminform"].form]
    for inline in context["inline_admin_formsets"]:
        forms += [inline.formset.management_form, *inline.formset.forms]
    data = {field.html_name: field.value() for form in forms for field in form if field.value() is not None}
    data["genres"] = [genre.pk if isinstance(genre, Model) else genre for genre in data["genres"]]
    return client.post(url, data | changes)
