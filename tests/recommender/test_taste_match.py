import numpy as np
import pytest

from recommender.taste_match import compute_taste_match
from recsite.ratings.packing import PackedRatings


def pack_stars(stars):
    return PackedRatings.from_arrays(range(1, len(stars) + 1), stars, [0] * len(stars))


@pytest.mark.parametrize(
    ("member_stars", "other_stars", "expected_verdict"),
    [
        ([], [5], "Too early to tell"),
        ([1, 3, 5] * 3, [1, 3, 5] * 3, "Too early to tell"),
        ([1, 5] * 5, [1, 5] * 5, "Very similar tastes"),
        ([1, 5] * 5, [5, 1] * 5, "Opposite tastes"),
        ([1, 5] * 5, [4] * 10, "Too little variety to tell"),
        ([1, 1, 5, 5] * 10, [1, 5, 1, 5] * 10, "No clear likeness"),
    ],
)
def test_the_verdict_follows_the_shared_ratings(member_stars, other_stars, expected_verdict):
    assert compute_taste_match(pack_stars(member_stars), pack_stars(other_stars)).verdict == expected_verdict


def test_the_same_correlation_earns_a_stronger_verdict_over_more_films():
    few, many = (compute_taste_match(pack_stars([1, 3, 5] * n), pack_stars([3, 1, 5] * n)) for n in (4, 40))
    assert few.correlation == pytest.approx(0.5) == many.correlation
    assert (few.verdict, many.verdict) == ("Somewhat similar tastes", "Similar tastes")
    assert (few.low, few.high) == pytest.approx((0.1215, 0.7515), abs=0.001)


def test_unrelated_members_are_rarely_called_similar():
    pairs = np.random.default_rng(0).integers(1, 11, (400, 2, 15)) / 2
    verdicts = [compute_taste_match(*map(pack_stars, pair)).verdict for pair in pairs]
    assert sum("imilar" in verdict for verdict in verdicts) < 0.1 * len(pairs)
