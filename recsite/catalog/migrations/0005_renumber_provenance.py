"""Makes room for two source priorities, keys `Film.provenance` by attribute name, and fills the new derived columns."""

import math
from collections.abc import Iterator
from itertools import batched
from typing import Any

from django.db import migrations
from django.db.models import Max

from recsite.catalog.cells import make_name_key

ATTRIBUTE_NAMES = {"director": "directors", "actor": "cast", "tags": "keywords"}
PRIORITIES = {"0": "1", "1": "2", "2": "3", "3": "5", "4": "6", "5": "7"}
DEMO_PROVENANCE = "0MovieLens demo"
BATCH_SIZE = 500


def iter_batches(queryset: Any) -> Iterator[list[Any]]:
    for ids in batched(list(queryset.values_list("id", flat=True)), BATCH_SIZE):
        yield list(queryset.filter(pk__in=ids))


def update_films(apps: Any, schema_editor: Any) -> None:
    films = apps.get_model("catalog", "Film").objects
    max_count = films.aggregate(count=Max("rating_count"))["count"] or 0
    statement = "UPDATE catalog_film SET provenance = %s, renown = %s WHERE id = %s"
    field, connection = films.model._meta.get_field("provenance"), schema_editor.connection
    for batch in iter_batches(films.only("provenance", "rating_count")):
        rows = []
        for film in batch:
            provenance = {
                ATTRIBUTE_NAMES.get(key, key): value if value == DEMO_PROVENANCE else PRIORITIES[value[0]] + value[1:]
                for key, value in film.provenance.items()
            }
            renown = round(math.log2(1 + 511 * film.rating_count / (max_count + 2000)), 2)
            rows.append((field.get_db_prep_save(provenance, connection), renown, film.pk))
        with connection.cursor() as cursor:
            cursor.executemany(statement, rows)


def fill_credit_keys(apps: Any, schema_editor: Any) -> None:
    for batch in iter_batches(apps.get_model("catalog", "Credit").objects.all()):
        with schema_editor.connection.cursor() as cursor:
            rows = [(make_name_key(credit.name), credit.pk) for credit in batch]
            cursor.executemany('UPDATE catalog_credit SET "key" = %s WHERE id = %s', rows)


def restore_provenance(apps: Any, schema_editor: Any) -> None:
    old_names = {name: old_name for old_name, name in ATTRIBUTE_NAMES.items()}
    old_priorities = {"0": "0", "4": "3"} | {priority: old_priority for old_priority, priority in PRIORITIES.items()}
    films = apps.get_model("catalog", "Film").objects
    for batch in iter_batches(films.only("provenance")):
        for film in batch:
            film.provenance = {
                old_names.get(key, key): old_priorities[value[0]] + value[1:] for key, value in film.provenance.items()
            }
        films.bulk_update(batch, ["provenance"])


class Migration(migrations.Migration):
    dependencies = [("catalog", "0004_film_facts")]

    operations = [
        migrations.RunPython(update_films, restore_provenance),
        migrations.RunPython(fill_credit_keys, migrations.RunPython.noop),
    ]
