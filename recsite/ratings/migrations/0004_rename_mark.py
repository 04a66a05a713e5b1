from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("histories", "0003_fill_undo_log"), ("ratings", "0003_exclude_private_ratings")]

    operations = [migrations.RenameModel("Mark", "FilmFlag")]
