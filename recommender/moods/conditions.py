"""A parsed request as a database condition, for the films that have no row in the recommender's model."""

from functools import reduce
from operator import and_, or_

import numpy as np
from django.db.models import Q

from recommender.moods.matching import MIN_RELEVANCE
from recommender.moods.parts import Comparison, Constraint, Criterion, Mood, Reference, Tag, Topic, make_filter
from recsite.catalog.models import Facet
from search.plots import score_plots
from search.serving import model_store

# Without a model, a film is like another if it has this many of that film's leading tags.
SHARED_TAG_COUNT = 2
NO_FILMS = Q(pk__in=[])


def build_mood_condition(mood: Mood) -> Q:
    if mood.is_unintelligible:
        return NO_FILMS
    conditions = [reduce(or_, map(_build_criterion_condition, part.criteria)) for part in mood.parts]
    return Q(
        *(~condition if part.is_negated else condition for part, condition in zip(mood.parts, conditions, strict=True))
    )


def _build_criterion_condition(criterion: Criterion) -> Q:
    match criterion:
        case Constraint():
            return reduce(
                and_, (film_filter.build_condition() for film_filter in criterion.filters), criterion.condition
            )
        case Tag():
            return _has_any_tag(criterion.label)
        case Comparison():
            return _has_any_tag(*criterion.raised_tags) & ~_has_any_tag(*criterion.lowered_tags)
        case Topic():
            return _has_any_tag(*criterion.nearest_tags) if criterion.is_abstract else _is_about(criterion.text)
        case Reference():
            facets = Facet.objects.filter(film=criterion.film_id, kind__in=[Facet.Kind.TAG, Facet.Kind.PREDICTED_TAG])
            tags = facets.order_by("id").values_list("name", flat=True)[:SHARED_TAG_COUNT]
            return Q(*map(_has_any_tag, tags), ~Q(pk=criterion.film_id)) if tags else NO_FILMS


def _has_any_tag(*tags: str) -> Q:
    return make_filter("tag", tags).build_condition()


def _is_about(text: str) -> Q:
    if not (model := model_store.get_model()):
        return NO_FILMS
    scores = score_plots(text, model.film_ids, np.ones(len(model.film_ids), bool))
    return Q(pk__in=model.film_ids[scores >= MIN_RELEVANCE].tolist())
