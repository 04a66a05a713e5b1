"""How much of a real history this site imports, and how many of its picks that person liked.

    python -m benchmarks.histories EXPORT... [--seed N]

Each EXPORT is one person's ratings, in any format that a member can import. Nothing is saved. The picks come from four
fifths of the matched ratings, and one is liked if it has MIN_LIKED_STARS or more in the other fifth.
"""

import argparse
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import django
import numpy as np
import pandas as pd

from recommender.algorithms.data import MIN_LIKED_STARS

if TYPE_CHECKING:
    from recsite.ratings.queries import History

FOLD_COUNT, PAGE_SIZE = 5, 24
GROUP_COUNT, GROUP_SIZE, SHORTLIST_SIZE = 200, 4, 10
FIRST_RECENT_YEAR = 2017  # The demo ratings end before it.


class Split(NamedTuple):
    history: History
    liked_ids: set[int]


def match_ratings(path: Path) -> pd.DataFrame:
    """Return each rating's stars, year and film id, which is missing unless exactly one film matches."""
    from django.db import transaction

    from recsite.accounts.models import User
    from recsite.member_data.matching import match_rows
    from recsite.member_data.parser import read_upload
    from recsite.tabular.options import ImportOptions

    rows = [row for row in read_upload(path, "", ImportOptions()).rows if row.kind == "rating" and row.stars]
    with transaction.atomic():
        match_rows(User.objects.create_user("history-benchmark"), rows)
        transaction.set_rollback(True)
    return pd.DataFrame([(row.film_id, row.stars, row.year) for row in rows], columns=["film_id", "stars", "year"])


def split_history(ratings: pd.DataFrame, rng: np.random.Generator) -> Iterator[Split]:
    from recsite.ratings.packing import PackedRatings
    from recsite.ratings.queries import History

    matched = ratings.dropna(subset="film_id").drop_duplicates("film_id").astype({"film_id": int})
    folds = rng.integers(FOLD_COUNT, size=len(matched))
    for fold in range(FOLD_COUNT):
        inputs, holdout = matched[folds != fold], matched[folds == fold]
        history = History(ratings=PackedRatings.from_arrays(inputs.film_id, inputs.stars, np.zeros(len(inputs))))
        yield Split(history, set(holdout.film_id[holdout.stars >= MIN_LIKED_STARS]))


def print_page_scores(splits: Sequence[Split]) -> None:
    from recommender.query import RecommendationQuery
    from recommender.services import get_recommendations

    for method in ("best", "content", "popular"):
        query, years = RecommendationQuery(method=method), []
        for history, liked_ids in splits:
            films = get_recommendations(history, query, stop=PAGE_SIZE).films
            years += [film.year or 0 for film in films if film.id in liked_ids]
        recent_count = sum(year >= FIRST_RECENT_YEAR for year in years)
        print(f"{method}: {len(years) / len(splits):.1f} of {PAGE_SIZE} liked, {recent_count / len(splits):.1f} recent")


def print_group_scores(groups: Sequence[Sequence[Split]]) -> None:
    from recommender.groups import get_group_recommendations
    from recommender.query import RecommendationQuery
    from recommender.services import get_recommendations
    from recsite.ratings.queries import History

    liked_counts: dict[str, list[int]] = {"shortlist": [], "popular": []}
    for group in groups:
        histories = [split.history for split in group]
        merged_history = History(seen=frozenset().union(*(history.stars for history in histories)))
        film_lists = {
            "shortlist": get_group_recommendations(histories, RecommendationQuery(), stop=SHORTLIST_SIZE).films,
            "popular": get_recommendations(merged_history, stop=SHORTLIST_SIZE).films,
        }
        for name, films in film_lists.items():
            liked_counts[name] += [sum(film.id in split.liked_ids for film in films) for split in group]
    for name, counts in liked_counts.items():
        left_out = counts.count(0) / len(counts)
        print(f"{name}, for {GROUP_SIZE}: {np.mean(counts):.2f} of {SHORTLIST_SIZE} liked, none by {left_out:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("exports", nargs="+", type=Path, metavar="EXPORT")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "recsite.settings")
    django.setup()
    rng, tables = np.random.default_rng(options.seed), list(map(match_ratings, options.exports))
    matched_share = pd.Series(table.film_id.notna().mean() for table in tables).mean()
    recent_share = pd.Series(table.film_id[table.year >= FIRST_RECENT_YEAR].notna().mean() for table in tables).mean()
    print(f"{len(tables)} histories: {matched_share:.0%} matched, and {recent_share:.0%} from {FIRST_RECENT_YEAR} on")
    splits = [list(split_history(table, rng)) for table in tables]
    print_page_scores([split for folds in splits for split in folds])
    if len(splits) >= GROUP_SIZE:
        member_indices = (rng.choice(len(splits), GROUP_SIZE, replace=False) for _ in range(GROUP_COUNT))
        print_group_scores([[splits[i][rng.integers(FOLD_COUNT)] for i in indices] for indices in member_indices])


if __name__ == "__main__":
    main()
