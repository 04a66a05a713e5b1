from django.apps import AppConfig


class ImportsConfig(AppConfig):
    name = "recsite.imports"
    label = "transfer"  # stored in table names, permissions and backups
    verbose_name = "Data"
