"""Subscribing to a feed, and importing its new entries."""

import re
from contextlib import suppress
from http import HTTPStatus

from django.conf import settings
from django.utils import timezone

from recsite.accounts.models import User
from recsite.core.errors import InputError
from recsite.core.http import DeferredError, HttpClient, HttpError, ServicePolicy, check_response
from recsite.member_data.feeds.rss import MAX_ENTRIES, FeedEntry, build_upload, parse_feed
from recsite.member_data.feeds.schedule import enqueue_due_feeds
from recsite.member_data.models import FeedSubscription
from recsite.member_data.services import confirm_import, create_preview, lock_member_imports
from recsite.ratings.models import Rater

POLICY = ServicePolicy(name="letterboxd", max_response_bytes=4 * 2**20, max_attempts=2, max_throttled_attempts=2)
MAX_STORED_GUIDS = 2 * MAX_ENTRIES
ACCOUNT_PATTERN = re.compile(r"(?:(?:https?://)?(?:www\.)?letterboxd\.com/|@)?([a-z0-9_]{2,30})(?:/\S*)?")
UNKNOWN_ACCOUNT_MESSAGE = "Letterboxd has no public feed of that name."


def subscribe(member: User, account: str) -> None:
    """`account` is a username or the URL of its profile. The first check is queued at once."""
    if not (match := ACCOUNT_PATTERN.fullmatch(account.strip().lower())):
        raise InputError("A Letterboxd username has letters, digits and underscores, as in its profile’s address.")
    with lock_member_imports(member):
        FeedSubscription.objects.filter(member=member).exclude(username=match[1]).delete()
        FeedSubscription.objects.get_or_create(member=member, username=match[1])
        enqueue_due_feeds()


def unsubscribe(member: User) -> None:
    FeedSubscription.objects.filter(member=member).delete()


def check_feed(client: HttpClient, subscription: FeedSubscription) -> None:
    """Import the new entries, and record the time and any error. Only `DeferredError` propagates."""
    error = ""
    try:
        response = client.fetch(f"{settings.LETTERBOXD_URL}/{subscription.username}/rss/", check_response)
        _import_entries(subscription, parse_feed(response.content))
    except DeferredError:
        raise
    except HttpError as failure:
        error = UNKNOWN_ACCOUNT_MESSAGE if failure.status == HTTPStatus.NOT_FOUND else str(failure)
    except InputError as failure:
        error = str(failure)
    FeedSubscription.objects.filter(pk=subscription.pk).update(checked_at=timezone.now(), error=error[:300])


def _import_entries(subscription: FeedSubscription, entries: list[FeedEntry]) -> None:
    """The import and its guids are saved in one transaction, so that a killed job neither loses nor repeats any."""
    if not (new_entries := [entry for entry in entries if entry.guid not in subscription.imported_guids]):
        return
    upload = build_upload(subscription.username, new_entries)
    guids = [*subscription.imported_guids, *(entry.guid for entry in new_entries)][-MAX_STORED_GUIDS:]
    with suppress(Rater.DoesNotExist), lock_member_imports(subscription.member):
        # The member may have unsubscribed, or left, while the feed was loading.
        if FeedSubscription.objects.filter(pk=subscription.pk).update(imported_guids=guids):
            confirm_import(create_preview(subscription.member, upload))
