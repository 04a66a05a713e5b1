from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("transfer", "0001_initial")]

    operations = [
        migrations.RenameField("dataimport", "uploads", "upload_names"),
        migrations.RenameField("dataimport", "download", "download_name"),
        migrations.RenameField("dataimport", "step", "progress_label"),
        migrations.RenameField("dataimport", "percent", "progress_percent"),
        migrations.RenameField("dataimport", "receipt", "report_lines"),
        migrations.RenameField("dataimport", "refused", "rejected_count"),
        migrations.RenameField("dataimport", "refusals", "rejected_rows"),
        migrations.AlterField("dataimport", "rejected_count", models.PositiveBigIntegerField("refused", default=0)),
    ]
