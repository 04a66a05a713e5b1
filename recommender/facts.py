"""Load the catalog's facts and priors into arrays."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array

from recommender.algorithms.data import FilmFacts
from recommender.algorithms.protocol import NO_FILM
from recsite.arrays.topk import find_indices
from recsite.arrays.types import Floats, Ints
from recsite.catalog.attributes import MAX_LEVEL
from recsite.catalog.models import Credit, Facet, Film

# Points (review score, acclaim level) that anchor the regression where few films have both.
ANCHOR_SCORES, ANCHOR_LEVELS = [25, 60, 95], [2, 4.5, 7]
ANCHOR_WEIGHT = 3


def load_facts(film_ids: Ints) -> FilmFacts:
    """`film_ids` must be ascending. A film that was deleted meanwhile has no facts."""
    columns = "renown", "series_position", "renown_level", "sitelink_count", "acclaim_level", "review_score"
    stored = np.array(list(Film.objects.listed().values_list("id", *columns)), float).reshape(-1, len(columns) + 1)
    rows, values = find_indices(film_ids, stored[:, 0]), np.full((len(film_ids), len(columns)), np.nan)
    values[rows[rows != NO_FILM]] = stored[rows != NO_FILM, 1:]
    renown, positions, renown_levels, sitelink_counts, acclaim_levels, review_scores = values.T
    credits, facets = (
        Credit.objects.values_list("film", "name"),
        Facet.objects.order_by("id").values_list("film", "name"),
    )
    pairs_by_kind = {
        "series": Film.objects.exclude(series="").order_by("id").values_list("id", "series"),
        "director": credits.filter(role=Credit.Role.DIRECTOR),
        "actor": credits.filter(role=Credit.Role.ACTOR),
        "tag": facets.filter(kind=Facet.Kind.TAG),
        "origin": facets.filter(kind__in=[Facet.Kind.COUNTRY, Facet.Kind.LANGUAGE]),
    }
    encoded = {kind: _encode_attribute(film_ids, pairs.iterator()) for kind, pairs in pairs_by_kind.items()}
    return FilmFacts(
        attributes={kind: matrix for kind, (matrix, _) in encoded.items()},
        attribute_names={kind: names for kind, (_, names) in encoded.items()},
        series_positions=np.nan_to_num(positions).astype(np.int16),
        renown=np.nan_to_num(renown).astype(np.float32),
        acclaim=_estimate_acclaim(acclaim_levels, review_scores),
        has_prior=np.isfinite(renown_levels) | np.isfinite(sitelink_counts),
    )


def _encode_attribute(film_ids: Ints, pairs: Iterable[tuple[int, str]]) -> tuple[csr_array, list[str]]:
    """Return the binary (films, values) matrix of the (film id, name) `pairs`, and each column's name.

    A value that only one film has relates it to no other, and is dropped.
    """
    columns_by_name: dict[str, int] = {}
    entries = [(film_id, columns_by_name.setdefault(name, len(columns_by_name))) for film_id, name in pairs]
    entry_film_ids, columns = np.array(entries, np.int64).reshape(-1, 2).T
    rows = find_indices(film_ids, entry_film_ids)
    coordinates = rows[rows != NO_FILM].astype(np.int32), columns[rows != NO_FILM].astype(np.int32)
    matrix = csr_array((np.ones(len(coordinates[0]), bool), coordinates), shape=(len(film_ids), len(columns_by_name)))
    is_shared = np.bincount(matrix.indices, minlength=matrix.shape[1]) > 1
    names = [name for name, is_kept in zip(columns_by_name, is_shared.tolist(), strict=True) if is_kept]
    return matrix[:, is_shared].astype(np.float32), names


def _estimate_acclaim(levels: Floats, review_scores: Floats) -> Floats:
    """Fill in missing levels from the review scores, by a linear regression on the films that have both."""
    has_both = np.isfinite(levels) & np.isfinite(review_scores)
    weights = np.r_[np.ones(has_both.sum()), np.full(len(ANCHOR_SCORES), ANCHOR_WEIGHT)]
    line = np.polyfit(
        np.r_[review_scores[has_both], ANCHOR_SCORES], np.r_[levels[has_both], ANCHOR_LEVELS], 1, w=weights
    )
    estimates = np.clip(np.polyval(line, review_scores), 1, MAX_LEVEL)
    return np.where(np.isfinite(levels), levels, estimates).astype(np.float32)
