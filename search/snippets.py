"""The snippet under each search result, with the matching terms highlighted."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.utils.safestring import SafeString

from recsite.catalog.queries import FilmSummary
from recsite.text.highlighting import build_snippet, highlight_terms
from search.queries import get_description_prefixes, get_searchable_names

# A query with more terms describes a plot, so a match with a name would be coincidental.
MAX_NAME_QUERY_TERMS = 3
MAX_NAMES_PER_FILM = 3


def build_snippets(films: Sequence[FilmSummary], terms: Collection[str]) -> dict[int, str]:
    """Return HTML by film id: the matching names (see `get_searchable_names`), then a passage of the description."""
    if not films:
        return {}
    titles = {film.id: film.title for film in films}
    names_html = _highlight_matching_names(titles, terms) if 0 < len(terms) <= MAX_NAME_QUERY_TERMS else {}
    return {
        film_id: SafeString(names_html.get(film_id, "") + build_snippet(description, terms))
        for film_id, description in get_description_prefixes(titles)
    }


def _highlight_matching_names(titles: dict[int, str], terms: Collection[str]) -> dict[int, str]:
    names_by_film: defaultdict[int, dict[str, None]] = defaultdict(dict)
    for film_id, name in get_searchable_names(titles):
        if name != titles[film_id]:
            names_by_film[film_id][name] = None
    html_by_film = {}
    for film_id, names in names_by_film.items():
        # One call for all of a film's names is much faster than one call per name.
        matches = [name for name in highlight_terms("\n".join(names), terms).split("\n") if "<mark>" in name]
        if matches:
            matches.sort(key=lambda name: -name.count("<mark>"))
            html_by_film[film_id] = f'<span class="matched-names">{" · ".join(matches[:MAX_NAMES_PER_FILM])}</span>'
    return html_by_film
