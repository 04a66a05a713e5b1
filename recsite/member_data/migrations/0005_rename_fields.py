from typing import Any

from django.db import migrations, models


def run_deferred_checks(apps: Any, schema_editor: Any) -> None:
    """PostgreSQL cannot alter a table with pending foreign key checks.

    `restore` runs all migrations in one transaction, so the rows that `0003_fill_undo_log` wrote may still have some.
    """
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("histories", "0004_rename_entry")]

    operations = [
        migrations.RunPython(run_deferred_checks, migrations.RunPython.noop),
        migrations.RemoveIndex("importrow", "entry_by_outcome"),
        migrations.RenameField("revision", "upload", "history_import"),
        migrations.RenameField("importrow", "upload", "history_import"),
        migrations.RenameField("importrow", "other_title", "alternate_title"),
        migrations.RenameField("importrow", "remark", "message"),
        migrations.RenameField("importrow", "approximate", "is_approximate"),
        migrations.RenameField("importrow", "chosen", "is_manual_match"),
        migrations.RenameField("importrow", "candidates", "candidate_ids"),
        migrations.RenameField("importrow", "declined", "excluded_film_ids"),
        migrations.RenameField("importrow", "stars_before", "previous_stars"),
        migrations.RenameField("importrow", "timestamp_before", "previous_timestamp"),
        migrations.AlterField(
            "importrow",
            "history_import",
            models.ForeignKey("histories.historyimport", models.CASCADE, related_name="rows", db_index=False),
        ),
        migrations.AlterField(
            "importrow",
            "is_manual_match",
            models.BooleanField(default=False, help_text="The member selected the film."),
        ),
        migrations.AlterField(
            "importrow",
            "candidate_ids",
            models.JSONField(null=True, help_text="The ids of the candidate films of an ambiguous row."),
        ),
        migrations.AlterField(
            "importrow",
            "excluded_film_ids",
            models.JSONField(null=True, help_text="The ids of the films that the member has rejected."),
        ),
        migrations.AddIndex(
            "importrow", models.Index(fields=["history_import", "outcome"], name="import_row_by_outcome")
        ),
    ]
