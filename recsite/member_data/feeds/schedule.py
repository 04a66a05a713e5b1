"""Which feeds are due. The worker imports this, so it must not import the parser, which loads NumPy."""

from datetime import timedelta

from django.conf import settings
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from recsite.jobs.queue import enqueue_job
from recsite.member_data.models import FeedSubscription

FEED_JOB = "follow_feeds"
# Under a day, so that the daily job finds every feed due whatever its own duration.
MIN_CHECK_INTERVAL = timedelta(hours=12)


def get_due_subscriptions() -> QuerySet[FeedSubscription]:
    if not settings.LETTERBOXD_FEEDS:
        return FeedSubscription.objects.none()
    is_due = Q(checked_at=None) | Q(checked_at__lt=timezone.now() - MIN_CHECK_INTERVAL)
    subscriptions = FeedSubscription.objects.filter(is_due, member__is_active=True).select_related("member")
    return subscriptions.order_by(F("checked_at").asc(nulls_first=True), "id")


def enqueue_due_feeds() -> None:
    if get_due_subscriptions().exists():
        enqueue_job(FEED_JOB)
