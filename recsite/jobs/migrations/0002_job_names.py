from typing import Any

from django.db import migrations

NAMES_BY_PATH = {
    "recommender.report.run_in_background": "evaluate_recommender",
    "recsite.accounts.housekeeping.forget_expired": "delete_expired_rows",
    "recsite.accounts.mail.send_password_reset": "send_password_reset",
    "recsite.builds.recompute.recompute_in_background": "recompute",
    "recsite.operations.backup.automatic.nightly": "nightly_backup",
    "recsite.pages.leaving.drop_orphaned_films": "delete_orphaned_films",
    "recsite.transfer.histories.retrying.retry_waiting": "retry_waiting_rows",
    "recsite.transfer.removal.finish_removal_and_recompute": "remove_datasets",
    "recsite.transfer.runs.work_on": "run_import",
}


def replace_paths_with_names(apps: Any, schema_editor: object) -> None:
    for path, name in NAMES_BY_PATH.items():
        apps.get_model("builds", "Job").objects.filter(name=path).update(name=name)


class Migration(migrations.Migration):
    # The ratings migration queues a job by its path.
    dependencies = [("builds", "0001_initial"), ("ratings", "0003_exclude_private_ratings")]

    operations = [migrations.RenameField("job", "function", "name"), migrations.RunPython(replace_paths_with_names)]
