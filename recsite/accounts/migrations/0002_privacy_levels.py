from typing import Any

from django.db import migrations, models


def copy_opt_ins(apps: Any, schema_editor: object) -> None:
    apps.get_model("accounts", "User").objects.filter(shares_ratings=True).update(privacy="anonymous")


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="user",
            name="privacy",
            field=models.CharField(
                choices=[
                    ("private", "Private. They shape my own pages, and nothing that anybody else can see."),
                    (
                        "anonymous",
                        "Anonymous. They also count in averages, improve everybody’s picks, and show without my name under “People like you”. On a small site, others may work out that they are mine.",
                    ),
                ],
                default="private",
                max_length=9,
                verbose_name="my ratings are",
            ),
        ),
        migrations.RunPython(copy_opt_ins),
        migrations.RemoveField(model_name="user", name="shares_ratings"),
    ]
