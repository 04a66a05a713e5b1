"""The cards of a recommendation list, each with its explanation as HTML."""

from html import escape

from django.utils.safestring import SafeString

from recommender.reasons import Explanations, Reason
from recommender.services import RecommendationList
from recsite.browse.cards import Card, build_cards
from recsite.catalog.models import get_film_url
from recsite.ratings.queries import History

LINK_PHRASES = {
    "series": ", and this is in the same series",
    "director": ", also directed by {}",
    "actor": ", also with {}",
    "tag": ". Both are tagged {}",
    "audience": ", and its fans love this too",
    "": "",
}
NO_REASON_NOTE = SafeString("It fits your ratings as a whole, more than any one of them.")


def format_reason(reason: Reason, template: str = "You gave {film} {stars:g}&nbsp;stars", **names: str) -> SafeString:
    """For example: You gave Heat 4.5 stars, also directed by Michael Mann. `names` are escaped into `template`."""
    film, stars, link = reason
    phrase = LINK_PHRASES[link.kind].format(escape(", ".join(link.names)))
    film_link = f'<a href="{get_film_url(film.id)}">{escape(film.title)}</a>'
    opening = template.format(film=film_link, stars=stars, **{key: escape(name) for key, name in names.items()})
    return SafeString(f"{opening}{phrase}.")


def format_explanations(explanations: Explanations) -> dict[int, SafeString]:
    """Return each film's strongest reason."""
    return {pk: format_reason(reasons[0]) if reasons else NO_REASON_NOTE for pk, reasons in explanations.items()}


def build_recommendation_cards(
    recommendations: RecommendationList, history: History, *, breakdown_method: str = ""
) -> list[Card]:
    """If `breakdown_method` names a kNN method, link each prediction to its score breakdown."""
    notes = format_explanations(recommendations.explanations)
    for film_id in recommendations.predicted_stars if breakdown_method else ():
        # A literal URL, because `reverse` is too slow to call for every card.
        link = f'<a href="/recommendations/working/{film_id}/?method={breakdown_method}">Show the working</a>'
        notes[film_id] = SafeString(f"{notes.get(film_id, '')} {link}")
    predicted_stars = recommendations.predicted_stars if history.stars else {}
    return build_cards(recommendations.films, history, predicted=predicted_stars, notes=notes)
