"""A member's ratings, likes and viewing dates, combined into the ratings that `best` folds in."""

import numpy as np
from numpy.typing import NDArray

from recsite.ratings.packing import PackedRatings

DEFAULT_LIKE_STARS, MIN_LIKE_STARS = 4.5, 4.0
SECONDS_PER_DAY = 24 * 3600


def combine_feedback(ratings: PackedRatings, likes: PackedRatings, viewings: PackedRatings) -> PackedRatings:
    """Add a pseudo-rating for each unrated film of `likes`, and date each film by the latest of its `viewings`."""
    if not (likes or viewings):
        return ratings
    rated_ids, liked_ids, stars = ratings.film_ids, likes.film_ids, ratings.stars
    is_unrated = ~np.isin(liked_ids, rated_ids)
    like_stars = _estimate_like_stars(stars[rated_ids.searchsorted(liked_ids[~is_unrated])])
    film_ids = np.concatenate([rated_ids, liked_ids[is_unrated]])
    stars = np.concatenate([stars, np.full(is_unrated.sum(), like_stars, np.float32)])
    timestamps = np.concatenate([ratings.timestamps, likes.timestamps[is_unrated]])
    if viewings:
        viewed_ids = viewings.film_ids
        latest_indices = viewed_ids.searchsorted(film_ids, "right") - 1
        viewing_times = viewings.timestamps[latest_indices] * (viewed_ids[latest_indices] == film_ids)
        # A viewing has only a date, so a rating from that day orders the day's films more exactly.
        is_redated = (viewing_times > 0) & (timestamps // SECONDS_PER_DAY != viewing_times // SECONDS_PER_DAY)
        timestamps = np.where(is_redated, viewing_times, timestamps)
    return PackedRatings.from_arrays(film_ids, stars, timestamps)


def _estimate_like_stars(stars: NDArray[np.float32]) -> float:
    """Return the upper median of `stars`, those of the films that the member both liked and rated."""
    return max(float(np.sort(stars)[len(stars) // 2]), MIN_LIKE_STARS) if len(stars) else DEFAULT_LIKE_STARS
