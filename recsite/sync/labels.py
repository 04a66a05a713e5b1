"""The names of the items that films refer to, cached so that each is requested once."""

from collections.abc import Collection
from datetime import timedelta
from itertools import batched

from django.utils import timezone

from recsite.sync.entities import parse_label
from recsite.sync.models import Label
from recsite.sync.wikimedia import KEYS_PER_REQUEST, WikimediaClient

# So that a renamed or vandalized label is not reused indefinitely.
MAX_LABEL_AGE = timedelta(days=30)


def fetch_labels(client: WikimediaClient, item_ids: Collection[int]) -> dict[int, str]:
    """Return the labels of those of `item_ids` that have one."""
    today = timezone.now().date()
    texts = dict(Label.objects.filter(pk__in=item_ids, fetched_on__gt=today - MAX_LABEL_AGE).values_list("id", "text"))
    entities = client.fetch_entities(sorted(set(item_ids) - texts.keys()), "labels")
    # Saved as they arrive, so that work before an error or a kill is not repeated.
    for batch in batched(entities, 5 * KEYS_PER_REQUEST):
        labels = [Label(item_id, parse_label(entity)[: Label.MAX_LENGTH], today) for item_id, entity in batch]
        Label.objects.bulk_create(
            labels, update_conflicts=True, unique_fields=["id"], update_fields=["text", "fetched_on"]
        )
        texts |= {label.id: label.text for label in labels}
    return {item_id: text for item_id, text in texts.items() if text}
