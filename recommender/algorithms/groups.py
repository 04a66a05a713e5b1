"""Rank films for a group, as a list that leaves no member out.

With s_ij member i's score for film j in a shared pool of candidates, and d_ij the probability that i dislikes j:

    p_ij   = softmax_j(s_ij / TEMPERATURE)               comparable between members: each has one unit to distribute
    risk_j = sum_i d_ij / sqrt(members)                  a mean would hide one objector in a large group
    gain_j = sum_i p_ij x weight_i x exp(-RISK_AVERSION x risk_j)

Films are selected greedily by gain. weight_i decays with the p_ij of the films selected so far, so that the members
who have been served least count most. This maximizes a sum of concave utilities, one for each member.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommender.algorithms.data import MIN_LIKED_STARS
from recommender.algorithms.hybrid.reranker import estimate_dislike_probabilities
from recommender.algorithms.hybrid.scorer import HybridMemberScorer
from recommender.algorithms.protocol import Ranking
from recsite.arrays.parallel import map_blocks
from recsite.arrays.topk import select_top_k
from recsite.arrays.types import Floats, Ints, Mask

POOL_SIZE = 384
TEMPERATURE = 0.9
SATURATION_RATE = 7.5
RISK_AVERSION = 0.7
# The reranker's score has a dislike penalty of its own. The attribute model's, for a film with few ratings, has none.
UNRATED_RISK_FACTOR = 4.0
WATCHLIST_BONUS = 1.0  # in log odds
MIN_THREADED_MEAN_RATINGS = 300  # Shorter histories are scored mostly in Python, under the GIL.


@dataclass(frozen=True)
class Attendee:
    scorer: HybridMemberScorer
    is_on_watchlist: Mask  # (films,)
    is_seen: Mask  # (films,) includes the rated films, which a ranking offers only as rewatches

    @cached_property
    def stars(self) -> Floats:
        """Shape (films,), and NaN for an unrated film."""
        stars = np.full(len(self.is_seen), np.nan, np.float32)
        stars[self.scorer.profile.films] = self.scorer.profile.stars
        return stars


class GroupRanker:
    def __init__(self, attendees: Sequence[Attendee]) -> None:
        self.attendees = attendees

    def rank(self, allowed: Mask, limit: int) -> Ranking:
        """Split the retrieval order into pools of POOL_SIZE and order each, so that no rank depends on `limit`."""
        films = select_top_k(self._retrieval_scores, -(-limit // POOL_SIZE) * POOL_SIZE, allowed)
        if not len(films):
            return Ranking(films, np.zeros(0, np.float32))
        rankings = map(self._rank_pool, np.split(films, range(POOL_SIZE, len(films), POOL_SIZE)))
        films, scores = map(np.concatenate, zip(*rankings, strict=True))
        return Ranking(films[:limit], np.minimum.accumulate(scores[:limit]))

    @cached_property
    def _retrieval_scores(self) -> Floats:
        scores = self._score_attendees(slice(None), lambda scorer: scorer.retrieval_scores)
        mean_scores: Floats = scores.mean(axis=0)
        return mean_scores

    def _rank_pool(self, films: Ints) -> Ranking:
        scores = self._score_attendees(films, lambda scorer: scorer.score_films(films))
        risks = np.array([_estimate_risks(attendee, films) for attendee in self.attendees])
        order, gains = select_fairly(scores, risks)
        return Ranking(films[order], gains)

    def _score_attendees(self, films: Ints | slice, score_films: Callable[[HybridMemberScorer], Floats]) -> Floats:
        """Return shape (attendees, films)."""

        def score_attendee(attendee: Attendee) -> Floats:
            return _adjust_scores(attendee, films, score_films(attendee.scorer))

        rating_count = sum(len(attendee.scorer.profile) for attendee in self.attendees)
        in_threads = rating_count > MIN_THREADED_MEAN_RATINGS * len(self.attendees)
        return np.array(list(map_blocks(score_attendee, self.attendees, in_threads=in_threads)))


def select_fairly(scores: Floats, risks: Floats) -> tuple[Ints, Floats]:
    """Return the columns of the (members, films) inputs in greedy order, and the log of each one's gain."""
    shares = np.exp((scores - scores.max(axis=1, keepdims=True)) / TEMPERATURE, dtype=float) + 1e-12
    shares /= shares.sum(axis=1, keepdims=True)
    gains = shares * np.exp(-RISK_AVERSION * risks.sum(axis=0) / np.sqrt(len(risks)))
    weights, order, selected_gains = np.ones(len(scores)), [], []
    for _ in range(scores.shape[1]):
        totals = weights @ gains
        order.append(column := int(totals.argmax()))
        selected_gains.append(totals[column])
        gains[:, column] = 0
        weights *= np.exp(-SATURATION_RATE * shares[:, column])
    return np.array(order), np.log(selected_gains).astype(np.float32)


def _adjust_scores(attendee: Attendee, films: Ints | slice, scores: Floats) -> Floats:
    """Add the watchlist's bonus, and replace the score of a seen film, which its own rating would inflate."""
    scores = np.where(attendee.is_on_watchlist[films], scores + WATCHLIST_BONUS, scores)
    if (is_seen := attendee.is_seen[films]).any():
        unseen_scores = np.sort(scores[~is_seen])[-POOL_SIZE:]
        median = np.median(unseen_scores) if len(unseen_scores) else 0
        scores[is_seen] = median + np.nan_to_num(attendee.stars[films][is_seen] - MIN_LIKED_STARS, nan=-0.5)
    return scores


def _estimate_risks(attendee: Attendee, films: Ints) -> Floats:
    stars, std = attendee.scorer.predictor.predict_mean_and_std(films)
    own_stars = attendee.stars[films]
    risks = estimate_dislike_probabilities(np.where(np.isnan(own_stars), stars, own_stars), std)
    if blender := attendee.scorer.blender:
        risks *= 1 + UNRATED_RISK_FACTOR * (1 - blender.rating_weights[films])
    return risks
