"""Ratings packed into one int64 each: `film_id << 36 | half_stars << 32 | timestamp`, with 0 for no timestamp.

Creating a Python tuple per row dominates the time of reading ratings. Instead, the database concatenates a rater's
packed values into one string, which NumPy parses. The 27 remaining bits allow 134 million film ids.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

FILM_ID_FACTOR, HALF_STARS_FACTOR = 2**36, 2**32
PACKED_TIME_SQL = f"CASE WHEN timestamp BETWEEN 1 AND {HALF_STARS_FACTOR - 1} THEN timestamp ELSE 0 END"
PACKED_RATING_SQL = f"film_id * {FILM_ID_FACTOR} + half_stars * {HALF_STARS_FACTOR} + {PACKED_TIME_SQL}"
# A flag and a viewing are packed with 0 stars. A viewing's `{unix_time}` depends on the database.
PACKED_FLAG_SQL = f"film_id * {FILM_ID_FACTOR} + {PACKED_TIME_SQL}"
PACKED_VIEWING_SQL = f"""
    film_id * {FILM_ID_FACTOR}
    + CASE WHEN watched_on BETWEEN '1970-01-01' AND '2105-12-31' THEN {{unix_time}} ELSE 0 END
"""


@dataclass(frozen=True)
class PackedRatings:
    """One rater's ratings, sorted by film id. Stored as bytes, so that instances are comparable and hashable."""

    buffer: bytes = b""

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Parse the result of `sql.build_concat_aggregate(PACKED_RATING_SQL)`."""
        return cls(np.sort(np.fromstring(text, np.int64, sep=" ")).tobytes())

    @classmethod
    def from_arrays(cls, film_ids: ArrayLike, stars: ArrayLike, timestamps: ArrayLike) -> Self:
        """Pack three arrays of shape (ratings,)."""
        ids, half_stars, times = (np.array(part, np.int64) for part in (film_ids, 2 * np.asarray(stars), timestamps))
        is_in_range = (times > 0) & (times < HALF_STARS_FACTOR)
        return cls(np.sort(ids * FILM_ID_FACTOR + half_stars * HALF_STARS_FACTOR + times * is_in_range).tobytes())

    def __len__(self) -> int:
        return len(self._array)

    @property
    def film_ids(self) -> NDArray[np.int64]:
        return self._array // FILM_ID_FACTOR

    @property
    def stars(self) -> NDArray[np.float32]:
        return (self._array % FILM_ID_FACTOR // HALF_STARS_FACTOR / 2).astype(np.float32)

    @property
    def timestamps(self) -> NDArray[np.int64]:
        """0 where the timestamp is unknown, or outside 1970 to 2106."""
        return self._array % HALF_STARS_FACTOR

    @property
    def _array(self) -> NDArray[np.int64]:
        return np.frombuffer(self.buffer, np.int64)
