"""Lists that go by a film's standing, not by a member's taste, and the bounds that the home page's rows share."""

from collections.abc import Sequence

from recommender.algorithms.eras import interleave_groups
from recommender.algorithms.protocol import NO_FILM
from recommender.candidates import build_eligibility_mask, query_candidate_ids
from recommender.query import RecommendationQuery
from recommender.serving import model_store
from recsite.catalog.filters import FilmFilter
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.ratings.queries import History

# A decade with no film among this many of the most popular is left out.
SHOWCASE_CANDIDATE_COUNT = 200


def select_showcase_films(history: History, limit: int) -> list[FilmSummary]:
    """Return the most popular films that `history` may be offered, taking each decade in turn."""
    model, query = model_store.get_model(), RecommendationQuery("popular")
    if model is None:
        return get_film_summaries(list(query_candidate_ids(history, query)[:limit]))
    index, scorer = model.catalog_index, model.create_member_scorer("popular", history)
    rows = scorer.rank(build_eligibility_mask(model, history, query), SHOWCASE_CANDIDATE_COUNT).films
    return get_film_summaries(index.film_ids[interleave_groups(rows, index.decades[rows])[:limit]].tolist())


def build_new_films_query() -> RecommendationQuery | None:
    """Return the query for the catalog's last few years, or None if there is no model or no film has a year."""
    model = model_store.get_model()
    if not (model and (first_year := model.catalog_index.first_recent_year)):
        return None
    return RecommendationQuery(film_filter=FilmFilter((("year_from", first_year),)))


def exclude_ineligible_films(history: History, films: Sequence[FilmSummary]) -> list[FilmSummary]:
    """Remove the films that a recommendation list would not offer: rated, seen, hidden, or too late in a series."""
    if not (model := model_store.get_model()):
        return []
    eligible = build_eligibility_mask(model, history, RecommendationQuery())
    rows = model.catalog_index.find_rows([film.id for film in films])
    return [film for film, row in zip(films, rows, strict=True) if row != NO_FILM and eligible[row]]
