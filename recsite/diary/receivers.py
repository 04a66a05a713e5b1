from recsite.diary.models import Viewing


def merge_viewings(kept: int, merged: int, **_: object) -> None:
    Viewing.objects.filter(film=merged).update(film=kept)
