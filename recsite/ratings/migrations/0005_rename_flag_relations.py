import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0002_rename_models"),
        ("ratings", "0004_rename_mark"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AlterField(
            model_name="filmflag",
            name="film",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="film_flags", to="catalog.film"
            ),
        ),
        migrations.AlterField(
            model_name="filmflag",
            name="member",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="film_flags",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
    ]
