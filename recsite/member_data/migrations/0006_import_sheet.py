import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("histories", "0005_rename_fields")]

    operations = [
        migrations.CreateModel(
            name="ImportSheet",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content", models.JSONField(help_text="A `SheetContent`.")),
                ("options", models.JSONField(help_text="The `ImportOptions` that the member has set.")),
                (
                    "mapping",
                    models.JSONField(help_text="A `SheetMapping`, so that a page need not load `content`."),
                ),
                (
                    "history_import",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sheets", to="histories.historyimport"
                    ),
                ),
            ],
        ),
    ]
