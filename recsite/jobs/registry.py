"""The dotted path of each job's function, by job name, so that a job's process imports only its own modules.

A name is stored in databases and backups: never change it. A job that a kill interrupts runs again, so its function
must be idempotent.
"""

JOB_FUNCTION_PATHS = {
    "delete_expired_rows": "recsite.accounts.tasks.delete_expired_rows",
    "delete_orphaned_films": "recsite.catalog.tasks.delete_orphaned_films",
    "evaluate_recommender": "recommender.tasks.run_evaluation",
    "follow_feeds": "recsite.member_data.tasks.follow_feeds",
    "look_up_waiting_rows": "recsite.sync.tasks.look_up_waiting_rows",
    "nightly_backup": "recsite.operations.tasks.make_nightly_backup",
    "recompute": "recsite.engines.tasks.recompute_in_background",
    "refresh_posters": "recsite.posters.tasks.refresh_posters",
    "remove_datasets": "recsite.imports.tasks.finish_removal_and_recompute",
    "retry_waiting_rows": "recsite.member_data.tasks.retry_waiting_rows",
    "run_import": "recsite.imports.tasks.run_queued_import",
    "send_password_reset": "recsite.accounts.tasks.send_password_reset",
    "sync_catalog": "recsite.sync.tasks.sync_catalog",
    "update_sample": "recsite.imports.tasks.run_sample_update",
}
