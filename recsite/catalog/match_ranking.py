"""Selects among the films whose title and year resemble a record's.

A candidate's score is the log2 of its odds, up to a constant: its renown, each step of which doubles the audience,
less a penalty for each way in which the record differs from it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from recsite.catalog.title_similarity import Similarity

TITLE_PENALTIES = {Similarity.EXACT: 0, Similarity.EQUIVALENT: 3, Similarity.SHORTENED: 4, Similarity.PLAUSIBLE: 6}
PENALTY_PER_YEAR = 2.5
# Most films of a large catalog have a renown of 0. Then ids tell a released film from a stub with its title.
CROSS_REFERENCE_BONUS = 2
MIN_SCORE_MARGIN = 2
# A festival premiere can precede the release by two years. A longer gap means a remake.
MAX_YEAR_GAP = 2
WELL_KNOWN_RENOWN = 3
FAMOUS_RENOWN = 7


class TitleCandidate(NamedTuple):
    similarity: Similarity
    # None if the record or the film has no year.
    year_gap: int | None
    renown: float
    # Of the record's title, without articles.
    word_count: int
    # The record's title is one of the film's other titles, not its first.
    is_alternate_title: bool
    # The film has an IMDb id, and a TMDB or MovieLens id.
    is_cross_referenced: bool

    @property
    def score(self) -> float:
        prior = self.renown + CROSS_REFERENCE_BONUS * self.is_cross_referenced
        return prior - TITLE_PENALTIES[self.similarity] - PENALTY_PER_YEAR * (self.year_gap or 0)

    @property
    def is_exact(self) -> bool:
        return self.similarity is Similarity.EXACT and self.year_gap == 0

    @property
    def is_well_known(self) -> bool:
        return self.renown >= WELL_KNOWN_RENOWN

    @property
    def is_plausible(self) -> bool:
        """Whether the film is worth offering."""
        if not self.year_gap:
            return True
        if self.year_gap == 1:
            return self.similarity is not Similarity.PLAUSIBLE
        is_distinctive = self.similarity is Similarity.EXACT and self.word_count > 1
        return self.year_gap <= MAX_YEAR_GAP and is_distinctive and self.is_well_known

    @property
    def is_sufficient(self) -> bool:
        """Whether the film can be accepted if it has no rival. The title or the year may differ, but not both."""
        if self.similarity is Similarity.EXACT:
            # "Solo" of 2017 is more likely another film than "Solo: A Star Wars Story" of 2018.
            max_year_gap = 0 if self.word_count == 1 and self.is_alternate_title else 1
            return self.is_well_known if self.year_gap is None else self.year_gap <= max_year_gap
        if self.similarity is Similarity.EQUIVALENT and self.word_count > 1:
            return self.is_well_known if self.year_gap is None else self.year_gap == 0
        # "Father" and "The Father" are two films of 2020.
        is_distinctive = self.word_count > 1 or self.renown >= FAMOUS_RENOWN
        return self.similarity is not Similarity.PLAUSIBLE and self.year_gap == 0 and is_distinctive


def select_candidate(candidates: Sequence[TitleCandidate], *, has_year: bool) -> int | None:
    """Return the index of the candidate to accept, if any. `candidates` are sorted by descending score."""
    best, *rivals = candidates
    if not has_year and any(rival.is_well_known and rival.similarity is Similarity.EXACT for rival in rivals):
        return None
    if best.is_sufficient and all(best.score - rival.score >= MIN_SCORE_MARGIN for rival in rivals):
        return 0
    exact_indices = [index for index, candidate in enumerate(candidates) if candidate.is_exact]
    return exact_indices[0] if len(exact_indices) == 1 else None
