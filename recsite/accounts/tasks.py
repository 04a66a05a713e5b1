"""Background jobs: outgoing mail, so that no request waits for a mail server, and periodic cleanup."""

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.contrib.sessions.backends.db import SessionStore
from django.core.mail import send_mail
from django.core.management.base import CommandError
from django.template.loader import render_to_string
from django.utils.http import urlsafe_base64_encode

from recsite.accounts.counters import delete_expired_counters
from recsite.accounts.models import User
from recsite.accounts.site_options import get_site_name


def send_password_reset(member_id: int) -> None:
    """The reset token is generated here, because a job's arguments are stored and appear in the run log."""
    member = User.objects.filter(pk=member_id, is_active=True).exclude(email="").first()
    if member is None or not member.has_usable_password() or not settings.MAIL_IS_CONFIGURED:
        return
    token = default_token_generator.make_token(member)
    encoded_id = urlsafe_base64_encode(str(member.pk).encode())
    context = {"user": member, "site": settings.SITE_URL, "uid": encoded_id, "token": token}
    body = render_to_string("accounts/reset_email.txt", context)
    try:
        send_mail(f"Password reset on {get_site_name()}", body, None, [member.email])
    except OSError as error:  # includes smtplib's errors
        # The server's reply goes to the run log, and may quote the link or the recipient.
        reason = str(error).replace(token, "[token]").replace(member.email, "[recipient]")
        raise CommandError(f"The password reset mail was not sent. Check RECSITE_EMAIL_URL. Cause: {reason}") from None


def delete_expired_rows() -> None:
    SessionStore.clear_expired()
    delete_expired_counters()
