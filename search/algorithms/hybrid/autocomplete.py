"""Title autocompletion."""

import numpy as np

from recsite.arrays.topk import select_top_k
from recsite.arrays.types import Floats
from search.algorithms.hybrid.english import tokenize_text
from search.algorithms.hybrid.title_index import TitleIndex

# Base scores by match type. The popularity prior, in [0, 1], is added to them.
EXACT_SCORE, PREFIX_SCORE, INFIX_SCORE, FUZZY_SCORE = 3.5, 2.3, 2.0, 0.5
MAIN_TITLE_BONUS = 0.1
# Per unit of a title's summed idf, so that the shorter of two titles with the same prefix ranks first.
LENGTH_PENALTY, MAX_LENGTH_PENALTY = 0.01, 0.4
# A film can match under several titles, which are deduplicated after ranking.
OVERFETCH_FACTOR = 5


def complete_title(text: str, title_index: TitleIndex, popularity_prior: Floats, limit: int) -> dict[int, str]:
    """Return the best completion of `text` for up to `limit` films, by film row, in descending order of score."""
    prefix_matches = title_index.find_prefix_matches(tokenize_text(text))
    full_matches = title_index.find_full_matches(text, is_misspelled=not len(prefix_matches.title_ids))
    full_match_ids = np.array([match.title_id for match in full_matches], dtype=np.int32)
    title_ids = np.concatenate([prefix_matches.title_ids, full_match_ids])
    base_scores = np.append(
        np.where(prefix_matches.at_title_start, PREFIX_SCORE, INFIX_SCORE),
        [FUZZY_SCORE if match.edit_distance else EXACT_SCORE for match in full_matches],
    )
    rows = title_index.film_rows[title_ids]
    length_penalties = np.minimum(LENGTH_PENALTY * title_index.idf_sums[title_ids], MAX_LENGTH_PENALTY)
    scores = base_scores + popularity_prior[rows] + MAIN_TITLE_BONUS * (title_ids == rows) - length_penalties
    completions: dict[int, str] = {}
    for index in select_top_k(scores, OVERFETCH_FACTOR * limit):
        completions.setdefault(rows.item(index), title_index.texts[title_ids[index]])
    return dict(list(completions.items())[:limit])
