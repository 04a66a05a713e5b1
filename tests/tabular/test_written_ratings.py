from collections import Counter

import pytest

from recsite.core.errors import RowError
from recsite.tabular.errors import AmbiguousInputError
from recsite.tabular.written_ratings import SCALES, compute_exact_stars, infer_written_scale, round_to_half_star


@pytest.mark.parametrize(
    ("cell", "scale", "expected"),
    [
        ("6.4", 10, 3),
        ("6,5", 10, 3.5),
        ("8.5", 10, 4.5),
        ("3.74", 5, 3.5),
        ("3", 100, 0.5),
        ("0.85", 1, 4.5),
        ("7/10", 5, 3.5),
        ("3,5 / 5", 10, 3.5),
        ("60 out of 100", 5, 3),
        ("90%", 5, 4.5),
        ("2 stars", 10, 2),
        ("3½", 5, 3.5),
        ("½", 10, 0.5),
        ("★★½☆☆", 10, 2.5),
        ("⭐\ufe0f⭐\ufe0f⭐\ufe0f", 10, 3),
        ("★★★★☆☆☆☆☆☆", 5, 2),
    ],
)
def test_a_rating_becomes_the_nearest_half_star(cell, scale, expected):
    assert round_to_half_star(compute_exact_stars(cell, scale)) == expected


@pytest.mark.parametrize("cell", ["0", "-1", "5.1", "11/10", "3/7", "10-Aug", "45514", "8/10/2024", "☆☆☆☆☆", "B+"])
def test_a_cell_that_is_no_rating_out_of_five_is_rejected(cell):
    with pytest.raises(RowError, match="the rating"):
        compute_exact_stars(cell, 5)


@pytest.mark.parametrize("scale", SCALES)
def test_rounding_is_monotonic_and_moves_a_rating_by_at_most_a_quarter_star(scale):
    exact_values = [compute_exact_stars(str(scale * percent / 100), scale) for percent in range(5, 101)]
    rounded_values = list(map(round_to_half_star, exact_values))
    assert rounded_values == sorted(rounded_values)
    assert max(abs(exact - rounded) for exact, rounded in zip(exact_values, rounded_values, strict=True)) <= 0.25


@pytest.mark.parametrize(
    ("ratings", "expected"),
    [
        ([3, 4, 5], 5),
        ([3.5, 4, 4.5, 45], 5),
        ([4.5, 6, 7.5, 9], 10),
        ([7, 8, 9, 88], 10),
        ([5, 60, 75], 100),
        ([0.6, 0.85, 1], 1),
    ],
)
def test_the_scale_is_inferred(ratings, expected):
    assert infer_written_scale(Counter(map(float, ratings)), "a.csv") == expected


@pytest.mark.parametrize("ratings", [[4, 7], [12, 15, 18], [7, 8, 70, 80], [2, 3, 3.5, 4, 4.5, 7, 8]])
def test_a_scale_with_two_plausible_values_is_not_inferred(ratings):
    with pytest.raises(AmbiguousInputError, match="Choose the scale"):
        infer_written_scale(Counter(map(float, ratings)), "a.csv")
