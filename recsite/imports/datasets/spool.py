"""An external bucket sort of ratings by rater, so that memory use does not grow with the number of ratings."""

from collections import defaultdict
from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

RATING_DTYPE = np.dtype([("rater", "i4"), ("film", "i4"), ("half_stars", "i1"), ("timestamp", "i8")])
NO_TIMESTAMP = -(2**62)
RATERS_PER_BUCKET = 2048
MAX_BUFFERED_RATINGS = 250_000

type RatingArray = NDArray[np.void]  # of `RATING_DTYPE`, shape (ratings,)


class RatingSpool:
    """Partitions ratings by rater into buckets on disk, each small enough to sort in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._buffer: list[RatingArray] = []
        self._buffered_count = 0
        # The offset and size in bytes of each segment of `file`, by bucket index.
        self._segments: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)

    def add_ratings(self, ratings: RatingArray) -> None:
        self._buffer.append(ratings)
        self._buffered_count += len(ratings)
        if self._buffered_count >= MAX_BUFFERED_RATINGS:
            self._flush_buffer()

    def iter_buckets(self, film_ids: NDArray[np.int64]) -> Iterator[RatingArray]:
        """Yield each bucket sorted by (rater, film), with only the newest rating of each such pair.

        `film_ids`, shape (films,), maps each spooled film index to the value in the result.
        """
        self._flush_buffer()
        for _, segments in sorted(self._segments.items()):
            ratings = np.concatenate([self._read_segment(*segment) for segment in segments])
            ratings["film"] = film_ids[ratings["film"]]
            sort_keys = ratings["rater"].astype(np.int64) << 32 | ratings["film"]
            order = np.argsort(sort_keys, kind="stable")
            is_last = np.append(np.diff(sort_keys[order]) != 0, True)
            if not is_last.all():
                order = np.lexsort((ratings["timestamp"], sort_keys))
            yield ratings[order[is_last]]

    def _flush_buffer(self) -> None:
        if self._buffered_count:
            ratings = np.concatenate(self._buffer)
            bucket_indices = ratings["rater"] // RATERS_PER_BUCKET
            order = np.argsort(bucket_indices, kind="stable")
            for segment in np.split(ratings[order], np.flatnonzero(np.diff(bucket_indices[order])) + 1):
                offset = self._file.seek(0, 2)
                self._segments[segment["rater"][0] // RATERS_PER_BUCKET].append((offset, segment.nbytes))
                self._file.write(segment.tobytes())
        self._buffer, self._buffered_count = [], 0

    def _read_segment(self, offset: int, size_bytes: int) -> RatingArray:
        self._file.seek(offset)
        return np.frombuffer(self._file.read(size_bytes), RATING_DTYPE)
