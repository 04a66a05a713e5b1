"""The members who make the requests."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from django.test import Client

from benchmarks.browser import Browser
from recsite.accounts.auth import issue_token
from recsite.accounts.models import User
from recsite.catalog.models import Film
from recsite.clubs.services import create_club, join_club
from recsite.diary.models import Viewing
from recsite.diary.services import create_viewings
from recsite.lists.models import ListItem
from recsite.lists.services import create_list
from recsite.ratings.models import Dataset
from recsite.ratings.services import TimestampedRating, add_flags, save_ratings, set_privacy

HISTORY_LENGTHS = (0, 10, 200, 5000)
CLUBMATE_COUNT, CLUBMATE_HISTORY_LENGTH = 12, 1000
LIST_LENGTH = 100
FIRST_TIMESTAMP = 17 * 10**8


@dataclass
class Member:
    name: str
    browser: Browser
    token: str
    stars: dict[int, float]
    list_id: int

    def call_api(self, method: str, name: str, /, **body: object) -> bytes:
        return self.browser.call_api(method, name, self.token, **body)


@dataclass
class SeededClub:
    id: int
    clubmate_ids: list[int]
    named_username: str


def create_members(port: int, seed: int) -> dict[int, Member]:
    """One member for each length of history. All are staff, so that they can open the admin."""
    rng = random.Random(seed)
    return {count: _create_member(port, count, rng) for count in HISTORY_LENGTHS}


def seed_club(members: Iterable[Member], port: int, seed: int) -> SeededClub:
    """A club of `members` and CLUBMATE_COUNT others, of whom every second one is named."""
    rng = random.Random(seed + 1)
    names = [_create_member(port, CLUBMATE_HISTORY_LENGTH, rng).name for _ in range(CLUBMATE_COUNT)]
    clubmates = list(User.objects.filter(username__in=names))
    for clubmate in clubmates[::2]:
        set_privacy(clubmate, User.Privacy.NAMED)
    club, _ = create_club(clubmates[0], "Benchmark")
    for user in User.objects.filter(username__in=[*names, *(member.name for member in members)]):
        join_club(user, club.invitation_code)
    return SeededClub(club.pk, [clubmate.pk for clubmate in clubmates], clubmates[0].username)


def get_dataset_name() -> str:
    return Dataset.objects.get().name


def _create_member(port: int, rating_count: int, rng: random.Random) -> Member:
    """The member has a diary entry for each rating, and a list of up to LIST_LENGTH films."""
    popular_ids = list(Film.objects.listed().order_by("-renown").values_list("id", flat=True)[: 300 + 3 * rating_count])
    film_ids = rng.sample(popular_ids, min(rating_count, len(popular_ids) * 9 // 10))
    member = User.objects.create_superuser(f"member{User.objects.count()}")
    stars = {film_id: rng.randint(3, 10) / 2 for film_id in film_ids}
    save_ratings(
        member, {film: TimestampedRating(stars[film], FIRST_TIMESTAMP + 600 * n) for n, film in enumerate(stars)}
    )
    add_flags(member, "watchlist", dict.fromkeys(range(1, len(stars) // 5)))
    dates = [date.today() - timedelta(rng.randrange(3000)) for _ in film_ids]
    create_viewings(member, [Viewing(film_id=pk, watched_on=day) for pk, day in zip(film_ids, dates, strict=True)])
    film_list, _ = create_list(member, "Benchmark", is_shared=True)
    items = enumerate(popular_ids[:LIST_LENGTH], 1)
    ListItem.objects.bulk_create(ListItem(film_list=film_list, film_id=pk, position=position) for position, pk in items)
    client, browser = Client(), Browser(port)
    client.force_login(member)
    browser.cookies |= {"sessionid": client.cookies["sessionid"].value, "csrftoken": "x" * 32}
    return Member(member.username, browser, issue_token(member, "benchmark"), stars, film_list.pk)
