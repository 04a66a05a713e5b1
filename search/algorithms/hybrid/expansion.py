"""Document expansion: a term also counts as its synonyms, and a compound such as "clownfish" as its parts.

At index time it costs a query nothing, and synonyms share one document frequency. With query expansion, the rare "dude"
would outweigh the "man" that was typed.
"""

from collections.abc import Iterator, Mapping
from itertools import permutations

import numpy as np
from scipy.sparse import csr_array

from recsite.arrays.inverted_index import build_count_matrix
from recsite.arrays.types import Ints
from search.algorithms.hybrid.english import SYNONYM_GROUPS

# Shorter parts are mostly coincidences, such as "car" and "pet".
MIN_PART_LENGTH = 4


def build_compound_matrix(term_ids_by_word: Mapping[str, int], document_frequencies: Ints) -> csr_array:
    """Return a (terms, terms) matrix that is 1 at (part, compound).

    Both parts must occur in at least as many films as the compound, which excludes most coincidences.
    """
    frequencies = document_frequencies.tolist()
    pairs = {
        (part_id, term_id)
        for word, term_id in term_ids_by_word.items()
        for part_ids in _find_splits(word, term_ids_by_word)
        if min(frequencies[part_id] for part_id in part_ids) >= frequencies[term_id]
        for part_id in part_ids
        if part_id != term_id
    }
    return _build_pair_matrix(pairs, len(frequencies))


def build_synonym_matrix(term_ids_by_word: Mapping[str, int], term_count: int) -> csr_array:
    """Return a (terms, terms) matrix that is 1 at each pair of synonyms."""
    groups = ({term_ids_by_word[word] for word in group} for group in SYNONYM_GROUPS)
    return _build_pair_matrix({pair for group in groups for pair in permutations(group, 2)}, term_count)


def _build_pair_matrix(pairs: set[tuple[int, int]], term_count: int) -> csr_array:
    rows, columns = np.array(sorted(pairs), dtype=np.int32).reshape(-1, 2).T
    return build_count_matrix(rows, columns, (term_count, term_count))


def _find_splits(word: str, term_ids_by_word: Mapping[str, int]) -> Iterator[tuple[int, int]]:
    """Yield the term ids of each pair of words that form `word`. The first may be indexed only as a plural."""
    for index in range(MIN_PART_LENGTH, len(word) - MIN_PART_LENGTH + 1):
        if (second_id := term_ids_by_word.get(word[index:])) is not None:
            first_id = term_ids_by_word.get(word[:index], term_ids_by_word.get(word[:index] + "s"))
            if first_id is not None:
                yield first_id, second_id
