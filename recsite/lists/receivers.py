from recsite.lists.models import ListItem
from recsite.lists.services import merge_items


def merge_list_items(kept: int, merged: int, **_: object) -> None:
    kept_items = ListItem.objects.filter(film=kept)
    kept_items_by_list = {item.film_list_id: item for item in kept_items}
    for item in ListItem.objects.filter(film=merged, film_list__in=kept_items.values("film_list")):
        merge_items(kept_items_by_list[item.film_list_id], item)
    ListItem.objects.filter(film=merged).update(film=kept)
