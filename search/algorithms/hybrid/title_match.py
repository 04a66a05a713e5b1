"""Each film's title match score, on the scale on which the top BM25F score is 1."""

from typing import NamedTuple

import numpy as np

from recsite.arrays.types import Floats
from search.algorithms.hybrid.english import FUNCTION_WORDS, tokenize_text
from search.algorithms.hybrid.query import Query
from search.algorithms.hybrid.title_index import FullMatch, TitleIndex

# An exact match outweighs all other scores: the main title's words, then a strict key, then a relaxed key.
VERBATIM_SCORE, STRICT_KEY_SCORE, RELAXED_KEY_SCORE = 16.0, 13.0, 10.0
# Only popularity distinguishes films with the same title.
EXACT_MATCH_POPULARITY_WEIGHT = 2.0
# At edit distance 1. A query with an unknown word is much more likely to be a misspelling.
UNKNOWN_WORD_FUZZY_SCORE, KNOWN_WORD_FUZZY_SCORE = 3.0, 0.8
RELAXED_FUZZY_FACTOR = 0.8
# See `_scale_by_popularity`.
UNKNOWN_WORD_POPULARITY_WEIGHT, KNOWN_WORD_POPULARITY_WEIGHT = 0.5, 2.0
# For a query that is the start of a title. It exceeds the fuzzy score, because a prefix needs no edit.
UNKNOWN_WORD_START_SCORE, KNOWN_WORD_START_SCORE = 3.5, 0.6
PHRASE_SCORE, SPACING_VARIANT_BONUS, PREFIX_SCORE = 0.6, 2.0, 1.0
# A longer query is matched only against full titles.
MAX_PARTIAL_MATCH_WORDS = 12


class TitleScores(NamedTuple):
    scores: Floats  # (films,)
    fuzzy_titles: dict[int, str]  # by film row, a title that matched at a nonzero edit distance
    has_literal_match: bool  # some title matched without edits, in full or by prefix


def score_titles(
    query: Query,
    title_index: TitleIndex,
    popularity_prior: Floats,
    year_proximity: Floats | None,
    overlap_weight: float,
) -> TitleScores:
    """`year_proximity` has shape (films,), and is None if the query has no year."""
    scores = np.zeros(len(popularity_prior), dtype=np.float32)
    allows_partial_match = len(query.corrected_words) <= MAX_PARTIAL_MATCH_WORDS
    has_literal_match = allows_partial_match and _add_partial_match_scores(
        scores, query, title_index, popularity_prior, overlap_weight
    )
    is_misspelled = query.has_unknown_words and query.is_short
    weighted_matches = [
        (match, 1.0) for match in title_index.find_full_matches(query.text, is_misspelled=is_misspelled)
    ]
    if year_proximity is not None:
        weighted_matches += [
            (match, year_proximity.item(title_index.film_rows[match.title_id]))
            for match in title_index.find_full_matches(" ".join(query.non_year_words), is_misspelled=is_misspelled)
        ]
    max_score_by_row: dict[int, float] = {}
    fuzzy_titles = {}
    for match, weight in weighted_matches:
        row, title = title_index.film_rows.item(match.title_id), title_index.texts[match.title_id]
        if match.edit_distance:
            fuzzy_titles[row] = title
            score = _score_fuzzy_match(match, query) * _scale_by_popularity(popularity_prior.item(row), query)
        else:
            has_literal_match = True
            is_verbatim = match.title_id == row and tokenize_text(title) == query.original_words
            score = _score_exact_match(match, is_verbatim) + EXACT_MATCH_POPULARITY_WEIGHT * popularity_prior[row]
        max_score_by_row[row] = max(max_score_by_row.get(row, 0), weight * score)
    scores[list(max_score_by_row)] += list(max_score_by_row.values())
    return TitleScores(scores, fuzzy_titles, has_literal_match)


def _score_exact_match(match: FullMatch, is_verbatim: bool) -> float:
    return VERBATIM_SCORE if is_verbatim else STRICT_KEY_SCORE if match.is_strict else RELAXED_KEY_SCORE


def _score_fuzzy_match(match: FullMatch, query: Query) -> float:
    base_score = UNKNOWN_WORD_FUZZY_SCORE if query.has_unknown_words else KNOWN_WORD_FUZZY_SCORE
    return base_score / match.edit_distance * (1 if match.is_strict else RELAXED_FUZZY_FACTOR)


def _scale_by_popularity[Prior: (float, Floats)](popularity_prior: Prior, query: Query) -> Prior:
    """Return the factor of an inexact match. Known words are likely to be meant, unless the film is well known."""
    if query.has_unknown_words:
        return 1 + UNKNOWN_WORD_POPULARITY_WEIGHT * popularity_prior
    return 1 + KNOWN_WORD_POPULARITY_WEIGHT * popularity_prior**2


def _add_partial_match_scores(
    scores: Floats, query: Query, title_index: TitleIndex, popularity_prior: Floats, overlap_weight: float
) -> bool:
    """Add the overlap and prefix scores to `scores` in place. Return whether any title has a prefix match."""
    term_ids = [
        term_id
        for word, term_id in zip(query.corrected_words, query.term_ids, strict=True)
        if word not in FUNCTION_WORDS
    ]
    # "Rambo" occurs mostly in titles, which suggests a title query. "Football" does not, which suggests a subject.
    title_weight = title_index.get_title_affinity(term_ids) ** 0.5
    # An overlap on "the" is not a match if all content words are unknown.
    if query.has_known_content or not query.content_term_ids:
        title_ids, overlap = title_index.compute_overlap(query.term_ids)
        np.maximum.at(scores, title_index.film_rows[title_ids], title_weight * overlap_weight * overlap**2)
    prefix_matches = title_index.find_prefix_matches(query.original_words)
    if not len(prefix_matches.title_ids):
        return False
    phrase_rows = title_index.film_rows[prefix_matches.title_ids[prefix_matches.ends_at_boundary]]
    # A phrase match without term overlap differs only in spacing, as "E.T." does from "et".
    phrase_scores = np.where(scores[phrase_rows] > 0, PHRASE_SCORE, PHRASE_SCORE + SPACING_VARIANT_BONUS)
    scores[phrase_rows] += title_weight * phrase_scores
    if query.has_unknown_words:
        scores[title_index.film_rows[prefix_matches.title_ids]] += PREFIX_SCORE
    start_rows = title_index.film_rows[prefix_matches.title_ids[prefix_matches.at_title_start]]
    start_score = UNKNOWN_WORD_START_SCORE if query.has_unknown_words else KNOWN_WORD_START_SCORE
    scores[start_rows] += start_score * _scale_by_popularity(popularity_prior[start_rows], query)
    return True
