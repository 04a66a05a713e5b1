from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("builds", "0002_job_names")]

    operations = [
        migrations.RenameField("heartbeat", "at", "recorded_at"),
        migrations.RenameField("job", "interruptions", "interruption_count"),
        migrations.RenameField("run", "lock", "lock_uuid"),
    ]
