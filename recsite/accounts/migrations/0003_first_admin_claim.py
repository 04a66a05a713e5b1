from typing import Any

from django.db import migrations, models


def record_existing_claim(apps: Any, schema_editor: object) -> None:
    """Staff or an admin log entry also show that there has been an admin, who may since have been demoted."""
    staff = apps.get_model("accounts", "User").objects.filter(models.Q(is_superuser=True) | models.Q(is_staff=True))
    if staff.exists() or apps.get_model("admin", "LogEntry").objects.exists():
        apps.get_model("accounts", "FirstAdminClaim").objects.create(pk=1)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_privacy_levels"), ("admin", "0003_logentry_add_action_flag_choices")]

    operations = [
        migrations.CreateModel(
            name="FirstAdminClaim",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
            ],
        ),
        migrations.RunPython(record_existing_claim, migrations.RunPython.noop),
    ]
