"""Recompute the keys by which similar titles are found. `Title.key` does not change."""

from itertools import batched
from typing import Any

from django.db import migrations

from recsite.catalog.title_similarity import make_loose_key, make_subtitle_key

UPDATE_SQL = "UPDATE catalog_title SET loose_key = %s, subtitle_key = %s WHERE id = %s"


def refresh_title_keys(apps: Any, schema_editor: Any) -> None:
    titles = apps.get_model("catalog", "Title").objects.using(schema_editor.connection.alias)
    with schema_editor.connection.cursor() as cursor:
        for batch in batched(titles.values_list("id", "text"), 10_000):
            cursor.executemany(UPDATE_SQL, [(make_loose_key(text), make_subtitle_key(text), pk) for pk, text in batch])


class Migration(migrations.Migration):
    dependencies = [("catalog", "0007_title_subtitle_key")]

    operations = [migrations.RunPython(refresh_title_keys, migrations.RunPython.noop)]
