import logging
import multiprocessing

from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import post_delete

logger = logging.getLogger(__name__)


class AccountsConfig(AppConfig):
    name = "recsite.accounts"

    def ready(self) -> None:
        from recsite.accounts.deletion import delete_member_records

        post_delete.connect(delete_member_records, sender=settings.AUTH_USER_MODEL)
        # Not a system check, because `start` and `serve` run none. Their child processes need not repeat it.
        if settings.MAILERS and not settings.MAIL_IS_CONFIGURED and multiprocessing.parent_process() is None:
            logger.warning(
                "No mail will be sent: RECSITE_EMAIL_URL is set, but mailed links also need RECSITE_URL. "
                "Set it to the site's address, such as https://films.example.org."
            )
