from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("recommender", "0001_initial")]

    operations = [migrations.RenameField("evaluation", "problem", "error_message")]
