import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0001_initial"),
        ("ratings", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ImportedHistogram",
            fields=[
                (
                    "film",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="catalog.film",
                    ),
                ),
                ("counts", models.JSONField(help_text="Ten counts, from half a star to five.")),
            ],
        ),
        migrations.CreateModel(
            name="SiteMean",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("stars", models.FloatField()),
            ],
        ),
        migrations.AddField(
            model_name="rater",
            name="revision",
            field=models.PositiveBigIntegerField(db_default=0, editable=False),
        ),
    ]
