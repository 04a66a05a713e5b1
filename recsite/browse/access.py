"""Film lookup combined with its visibility check."""

from django.http import Http404, HttpRequest

from recsite.catalog.models import Film
from recsite.catalog.queries import FilmSummary, get_film_summaries

MAX_FILM_ID = 2**31 - 1


def get_visible_film_or_404(request: HttpRequest, film_id: int) -> FilmSummary:
    """Return the film, or the film that it was merged into, if `request.user` may see it."""
    if film_id <= MAX_FILM_ID and (films := get_film_summaries([film_id], request.user.pk, include_withdrawn=True)):
        return films[0]
    if merged_into_id := Film.objects.filter(pk=film_id).values_list("merged_into", flat=True).first():
        return get_visible_film_or_404(request, merged_into_id)
    raise Http404("There is no such film.")
