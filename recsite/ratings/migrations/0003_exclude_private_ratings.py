"""Recount the films' aggregates without private members' ratings, and queue a rebuild of the models."""

from collections import defaultdict
from typing import Any

from django.db import migrations
from django.db.models import Count

MIN_RATERS, PRIOR_RATINGS = 5, 25
AGGREGATE_FIELDS = ["rating_count", "rating_mean", "weighted_mean", "histogram"]


def count_histograms(ratings: Any) -> defaultdict[int, list[int]]:
    histograms: defaultdict[int, list[int]] = defaultdict(lambda: [0] * 10)
    for film_id, half_stars, count in ratings.values_list("film", "half_stars").annotate(count=Count("*")):
        histograms[film_id][half_stars - 1] = count
    return histograms


def sum_stars(histogram: list[int]) -> float:
    return sum(count * half_stars for half_stars, count in enumerate(histogram, 1)) / 2


def recount_aggregates(apps: Any, schema_editor: object) -> None:
    films = apps.get_model("catalog", "Film").objects
    if not films.exists():
        return
    ratings, histogram_model = (
        apps.get_model("ratings", "Rating").objects,
        apps.get_model("ratings", "ImportedHistogram"),
    )
    histograms = count_histograms(ratings.filter(rater__dataset__published=True))
    histogram_model.objects.all().delete()  # a kill may have come between this transaction and its record
    histogram_model.objects.bulk_create(histogram_model(film_id=pk, counts=counts) for pk, counts in histograms.items())
    for film_id, counts in count_histograms(ratings.filter(rater__member__privacy="anonymous")).items():
        histograms[film_id] = list(map(sum, zip(histograms[film_id], counts, strict=True)))
    rating_count = sum(map(sum, histograms.values()))
    site_mean = round(sum(map(sum_stars, histograms.values())) / rating_count, 2) if rating_count else 3.5
    apps.get_model("ratings", "SiteMean").objects.update_or_create(pk=1, defaults={"stars": site_mean})

    # Only a film that a member rated, or whose count is stale, can change by more than its prior.
    member_film_ids = set(ratings.filter(rater__member__gt=0).values_list("film", flat=True))
    changed = []
    for film in films.only(*AGGREGATE_FIELDS):
        histogram = histograms[film.pk]
        if film.pk in member_film_ids or film.rating_count != sum(histogram):
            film.rating_count, film.rating_mean, film.weighted_mean, film.histogram = sum(histogram), None, 0, []
            if film.rating_count >= MIN_RATERS:
                total = sum_stars(histogram)
                film.rating_mean, film.histogram = total / film.rating_count, histogram
                film.weighted_mean = (total + PRIOR_RATINGS * site_mean) / (film.rating_count + PRIOR_RATINGS)
            changed.append(film)
    films.bulk_update(changed, AGGREGATE_FIELDS, batch_size=200)

    jobs, function = apps.get_model("builds", "Job").objects, "recsite.builds.recompute.recompute_in_background"
    if not jobs.filter(function=function).exists():
        jobs.create(function=function, arguments=[True])


def erase_free_pages(apps: Any, schema_editor: Any) -> None:
    """Without `secure_delete`, SQLite kept deleted accounts in free pages. A restore runs this inside a transaction,
    where VACUUM is refused; it drops and rewrites every table with `secure_delete` on."""
    connection = schema_editor.connection
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        schema_editor.execute("VACUUM")


class Migration(migrations.Migration):
    atomic = False
    dependencies = [
        ("accounts", "0002_privacy_levels"),
        ("builds", "0001_initial"),
        ("ratings", "0002_public_aggregates"),
    ]

    operations = [migrations.RunPython(erase_free_pages), migrations.RunPython(recount_aggregates, atomic=True)]
