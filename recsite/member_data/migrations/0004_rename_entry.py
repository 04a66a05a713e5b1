from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("histories", "0003_fill_undo_log")]

    operations = [migrations.RenameModel("Entry", "ImportRow")]
