from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("catalog", "0006_sync_sources")]

    operations = [
        migrations.AddField(
            model_name="title",
            name="subtitle_key",
            field=models.CharField(db_index=True, default="", editable=False, max_length=500),
        ),
        migrations.AlterField(
            model_name="title",
            name="loose_key",
            field=models.CharField(db_index=True, editable=False, max_length=500),
        ),
    ]
