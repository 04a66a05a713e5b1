"""Which films qualify for a parsed request, and how relevant each is.

A hard part is a mask. A soft part gives a relevance in [0, 1], and a film's relevance is their geometric mean.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from classifier.tags.index import MIN_GIVEN_RELEVANCE
from recommender.algorithms.protocol import NO_FILM
from recommender.moods.lexicon import load_lexicon_file
from recommender.moods.parts import Comparison, Constraint, Criterion, Mood, MoodPart, Reference, Tag, Topic
from recommender.moods.similarity import score_similarity
from recommender.moods.tag_scores import TagScores
from recommender.serving import RecommenderModel
from recsite.arrays.types import Floats, Mask
from recsite.catalog.filters import query_mask
from recsite.catalog.genres import GENRES
from recsite.catalog.tags import THEMES, TONES
from search.plots import score_plots

MIN_RELEVANCE = 0.25  # for one tag that is not given, a probability of 0.42
# Among several soft parts, a film may be weak in a tone, which is a matter of degree, but not in anything else.
MIN_TONE_RELEVANCE, MIN_PART_RELEVANCE = 0.1, 0.2
MIN_EXCLUDED_RELEVANCE = 0.2
MIN_SIMILARITY, MIN_EXCLUDED_SIMILARITY = 0.05, 0.5
MIN_PHRASE_MATCHES = 4
# The fraction of a film's relevance that depends on a criterion that only orders the list.
TYPICAL_TAG_WEIGHT, OPTIONAL_TOPIC_WEIGHT, NEAREST_TAG_WEIGHT = 0.35, 0.6, 0.3
LOWERED_TAG_WEIGHT = 0.6
MAX_REQUIRED_BALANCE = 0.7  # so that "funnier" than a very funny film still has answers


class MoodMatch(NamedTuple):
    """Both arrays have shape (films,). `relevances` is None if the request has only hard parts."""

    mask: Mask
    relevances: Floats | None


def match_mood(mood: Mood, model: RecommenderModel, allowed: Mask | None = None) -> MoodMatch:
    """Match the model's films. Pass the other filters' mask as `allowed`, so that plots are searched only within it."""
    return _Matcher(mood, model).match_films(allowed)


class _Matcher:
    def __init__(self, mood: Mood, model: RecommenderModel) -> None:
        self._mood, self._index, self._columns = mood, model.catalog_index, model.film_columns
        self._tag_scores = TagScores(model.film_columns)
        self._requested = [criterion for part in mood.parts if not part.is_negated for criterion in part.criteria]
        self._reference_ids = [criterion.film_id for criterion in self._requested if isinstance(criterion, Reference)]
        self._mask = np.full(len(self._index), not mood.is_unintelligible)

    def match_films(self, allowed: Mask | None) -> MoodMatch:
        if allowed is not None:
            self._mask &= allowed
        soft_parts = []
        for part in self._mood.parts:
            if part.is_negated:
                self._mask &= ~self._build_exclusion_mask(part.criteria[0])
            elif len(constraints := [item for item in part.criteria if isinstance(item, Constraint)]) == len(
                part.criteria
            ):
                self._mask &= np.logical_or.reduce([self._build_constraint_mask(item) for item in constraints])
            elif part.kind != "like":
                soft_parts.append(part)
        required, factors = self._score_soft_parts(soft_parts)
        if not (required or factors):
            return MoodMatch(self._mask, None)
        relevances = np.ones(len(self._index), np.float32)
        if required:
            relevances = np.prod(required, axis=0) ** np.float32(1 / len(required))
            self._mask &= relevances >= MIN_RELEVANCE
        return MoodMatch(self._mask, relevances * np.prod(factors, axis=0, dtype=np.float32))

    def _score_soft_parts(self, parts: Sequence[MoodPart]) -> tuple[list[Floats], list[Floats]]:
        """Return the relevances that a film needs, and the factors that only order the list. Narrows the mask."""
        required, factors = [], []
        if self._reference_ids:
            required.append(self._score_references())
            self._mask &= required[0] >= MIN_SIMILARITY
        subject = ""
        for part in sorted(parts, key=_count_topic_words):
            relevances = np.max([self._score_criterion(criterion) for criterion in part.criteria], axis=0)
            is_tone = all(criterion.label in TONES for criterion in part.criteria)
            mask = self._mask & (relevances >= (MIN_TONE_RELEVANCE if is_tone else MIN_PART_RELEVANCE))
            # Plots rarely use the very words of a phrase. After another subject, it may then only order the list.
            if subject and _count_topic_words(part) > 1 and np.count_nonzero(mask) < MIN_PHRASE_MATCHES:
                relevances = self._score_topic(Topic(f"{subject} {part.text}"))
                factors.append(_scale_factor(relevances, OPTIONAL_TOPIC_WEIGHT))
            else:
                required.append(relevances)
                self._mask = mask
            if part.kind == "plot" or part.criteria[0].label in THEMES:
                subject = part.text
        for part in self._mood.parts:
            tag_groups = [item.typical_tags if isinstance(item, Constraint) else () for item in part.criteria]
            if all(tag_groups) and not part.is_negated:
                factors.append(_scale_factor(self._tag_scores.get_relevances(sum(tag_groups, ())), TYPICAL_TAG_WEIGHT))
        return required, factors

    def _score_criterion(self, criterion: Criterion) -> Floats:
        match criterion:
            case Constraint():
                return self._build_constraint_mask(criterion) * np.float32(0.8)
            case Tag():
                relevances = self._tag_scores.get_relevances([criterion.label])
                # In a catalog where no film has the tag, the plots are the only evidence.
                return relevances if relevances.max() >= MIN_RELEVANCE else self._score_topic(Topic(criterion.label))
            case Topic():
                return self._score_topic(criterion)
            case Comparison():
                return self._score_comparison(criterion)
            case Reference():
                return score_similarity([criterion.film_id], (), self._tag_scores, self._index)

    def _score_references(self) -> Floats:
        """The tags that the request rejects do not count toward similarity."""
        ignored_tags = [tag for item in self._requested if isinstance(item, Comparison) for tag in item.lowered_tags]
        ignored_tags += [part.criteria[0].label for part in self._mood.parts if part.is_negated and part.kind == "tag"]
        return score_similarity(self._reference_ids, ignored_tags, self._tag_scores, self._index)

    def _score_topic(self, topic: Topic) -> Floats:
        relevances = score_plots(topic.text, self._columns.film_ids, self._mask)
        if not topic.nearest_tags:
            return relevances
        tag_relevances = self._tag_scores.get_relevances(topic.nearest_tags)
        if topic.is_abstract:
            return np.maximum(_scale_factor(relevances, NEAREST_TAG_WEIGHT) * tag_relevances, relevances)
        return relevances * (NEAREST_TAG_WEIGHT / 2 + _scale_factor(tag_relevances, NEAREST_TAG_WEIGHT))

    def _score_comparison(self, comparison: Comparison) -> Floats:
        balances = self._tag_scores.get_relevances(comparison.raised_tags)
        balances -= LOWERED_TAG_WEIGHT * self._tag_scores.get_relevances(comparison.lowered_tags)
        rows = self._index.find_rows(self._reference_ids)
        min_balance = min(float(balances[rows[rows != NO_FILM]].max(initial=0)), MAX_REQUIRED_BALANCE)
        return np.where(balances > min_balance, balances, np.float32(0))

    def _build_constraint_mask(self, constraint: Constraint) -> Mask:
        masks = [film_filter.build_mask(self._columns) for film_filter in constraint.filters]
        if constraint.condition:
            masks.append(query_mask([constraint.condition], self._columns))
        mask: Mask = np.logical_and.reduce([mask for mask in masks if mask is not None])
        return mask

    def _build_exclusion_mask(self, criterion: Criterion) -> Mask:
        if isinstance(criterion, Reference):
            is_similar = self._score_criterion(criterion) >= MIN_EXCLUDED_SIMILARITY
            return is_similar | self._index.build_film_mask([criterion.film_id])
        if isinstance(criterion, Constraint):
            mask = self._build_constraint_mask(criterion)
            implied = criterion.typical_tags[:1] if len(criterion.filters) == 1 else ()
            # Only a given tag: many a film is somewhat funny or romantic.
            return mask | (self._tag_scores.get_relevances(implied) >= MIN_GIVEN_RELEVANCE) if implied else mask
        mask = self._score_criterion(criterion) >= MIN_EXCLUDED_RELEVANCE
        # "Creepy, but not scary" and "horror, nothing too scary" must not exclude what they ask for.
        implied_names = {*load_lexicon_file()["implied_exclusions"].get(criterion.label, ())}
        implied_names -= {item.label for item in self._requested}
        if implied_tags := implied_names.difference(GENRES):
            mask |= self._tag_scores.get_relevances(implied_tags) >= MIN_GIVEN_RELEVANCE
        return mask | self._index.build_genre_mask([GENRES.index(name) for name in implied_names.intersection(GENRES)])


def _count_topic_words(part: MoodPart) -> int:
    return sum(len(criterion.text.split()) for criterion in part.criteria if isinstance(criterion, Topic))


def _scale_factor(relevances: Floats, weight: float) -> Floats:
    return 1 - weight + weight * relevances
