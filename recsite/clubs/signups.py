"""A club's link as an invitation to the site.

Any member can make such a link, and so can everybody whom it admits. Only a quota for the whole site bounds that.
"""

from datetime import date, timedelta

from django.conf import settings
from django.db.models import F
from django.utils import timezone

from recsite.clubs.models import Club, SignUpQuota
from recsite.clubs.services import is_full

SIGN_UP_PERIOD = timedelta(weeks=2)
MAX_SIGN_UPS_PER_WEEK = 50


def can_admit_newcomers(club: Club) -> bool:
    """Whether the operator lets this club's links create accounts. A pair's never does."""
    organizers = club.memberships.filter(is_organizer=True, member__is_active=True)
    if settings.CLUB_SIGNUPS == "staff":
        organizers = organizers.filter(member__is_staff=True)
    return settings.CLUB_SIGNUPS != "off" and not club.is_pair and organizers.exists()


def is_quota_exhausted() -> bool:
    return SignUpQuota.objects.filter(week_start=_get_week_start(), used_count__gte=MAX_SIGN_UPS_PER_WEEK).exists()


def is_link_usable(code: str) -> bool:
    club = Club.objects.filter(invitation_code=code, invitation_issued_at__gt=timezone.now() - SIGN_UP_PERIOD).first()
    return club is not None and can_admit_newcomers(club) and not is_full(club) and not is_quota_exhausted()


def consume_link(code: str) -> bool:
    if not is_link_usable(code):
        return False
    quota, _ = SignUpQuota.objects.get_or_create(week_start=_get_week_start())
    quotas = SignUpQuota.objects.filter(pk=quota.pk, used_count__lt=MAX_SIGN_UPS_PER_WEEK)
    return bool(quotas.update(used_count=F("used_count") + 1))


def describe_sign_ups(club: Club) -> str:
    """Tell an organizer what the link does for somebody who has no account."""
    expires_at = timezone.localtime(club.invitation_issued_at + SIGN_UP_PERIOD)
    if settings.ACCESS == "open":
        return ""
    if not can_admit_newcomers(club):
        return "It is only for people who have an account here."
    if expires_at <= timezone.now():
        return "It is too old to create accounts on this site. Replace it to invite a newcomer."
    if is_quota_exhausted():
        return "It can create accounts again on Monday: the site has had all this week’s newcomers."
    return f"Until {expires_at.day} {expires_at:%B} it also lets a newcomer create an account on this site."


def _get_week_start() -> date:
    today = timezone.localdate()
    return today - timedelta(days=today.weekday())
