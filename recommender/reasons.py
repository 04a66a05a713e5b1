"""The reasons for a list of films: favorites that raise each film's score, and how each is linked to the film."""

from collections.abc import Sequence
from typing import NamedTuple

from recommender.algorithms.catalog_index import CatalogIndex
from recommender.algorithms.links import Link, limit_lead_films
from recommender.algorithms.protocol import MAX_EXPLANATIONS, NO_FILM, MemberScorer
from recommender.serving import RecommenderModel
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.ratings.queries import History


class Reason(NamedTuple):
    film: FilmSummary
    stars: float  # the member's rating of `film`
    link: Link


# By recommended film id, strongest first.
type Explanations = dict[int, list[Reason]]


def find_reasons(
    model: RecommenderModel,
    scorer: MemberScorer,
    history: History,
    film_ids: Sequence[int],
    max_count: int = MAX_EXPLANATIONS,
) -> Explanations:
    """Return up to `max_count` reasons for each of `film_ids` that has a row: none if no rating accounts for it."""
    index = model.catalog_index
    rows = index.find_rows(film_ids)
    if not (history.stars and len(rows := rows[rows != NO_FILM])):
        return {}
    row_lists = scorer.explain_scores(rows)
    cited_rows = sorted(set().union(*row_lists))
    ids_by_row = dict(zip(cited_rows, index.film_ids[cited_rows].tolist(), strict=True))
    # The scorer's mean leaves out the ratings of films that have no row. A like has no stars, and is not cited.
    mean_stars = float(history.ratings.stars.mean()) - 1e-4
    citable_rows = {row for row, pk in ids_by_row.items() if history.stars.get(pk, 0) >= mean_stars}
    links = [
        _drop_weak_links(
            {cited_row: _find_link(index, row, cited_row) for cited_row in row_list if cited_row in citable_rows}
        )
        for row, row_list in zip(rows.tolist(), row_lists, strict=True)
    ]
    row_lists = [row_list[:max_count] for row_list in limit_lead_films(list(map(list, links)), len(citable_rows))]
    cited_ids = [ids_by_row[row] for row in set().union(*row_lists)]
    films = {film.id: film for film in get_film_summaries(cited_ids, include_withdrawn=True)}
    return {
        film_id: [
            Reason(film, history.stars[film.id], links_by_row[row])
            for row in row_list
            if (film := films.get(ids_by_row[row]))
        ]
        for film_id, row_list, links_by_row in zip(index.film_ids[rows].tolist(), row_lists, links, strict=True)
    }


def _drop_weak_links(links: dict[int, Link]) -> dict[int, Link]:
    """A shared period or actor can raise a score, but makes no sense as a reason where there is a better."""
    return {row: link for row, link in links.items() if not link.is_weak} or links


def _find_link(index: CatalogIndex, row: int, cited_row: int) -> Link:
    """A common audience ranks below a common director, and above a common actor or tag."""
    link = index.links.find_link(row, cited_row)
    if link.kind not in ("series", "director") and (
        row in index.collaborative_neighbors[cited_row].tolist()
        or cited_row in index.collaborative_neighbors[row].tolist()
    ):
        return Link("audience")
    return link
