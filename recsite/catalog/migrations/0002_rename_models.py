from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("catalog", "0001_initial")]

    operations = [
        migrations.RenameModel("Resemblance", "DuplicateCandidate"),
        migrations.RenameField("film", "origins", "provenance"),
    ]
