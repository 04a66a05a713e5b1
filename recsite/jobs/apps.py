from django.apps import AppConfig


class JobsConfig(AppConfig):
    name = "recsite.jobs"
    label = "builds"  # stored in table names, permissions and backups
