"""One data set's ratings between parsing and writing."""

import hashlib
from array import array

import numpy as np
from numpy.typing import NDArray

from recsite.catalog.matching import IndexedFilm
from recsite.catalog.planning import UpsertPlan
from recsite.catalog.records import FilmRecord
from recsite.catalog.titles import make_title_key
from recsite.core.errors import RowError
from recsite.imports.datasets.spool import RATING_DTYPE, RatingSpool
from recsite.tabular.values import clean_text


class DatasetBuffer:
    """The ratings of one data set, from one or more files. Raters and films are indexed in order of appearance."""

    def __init__(self, name: str, plan: UpsertPlan, spool: RatingSpool) -> None:
        self.name, self.plan, self.spool = name, plan, spool
        self.license = ""
        self.accepted_count = 0
        # By film index; None where no film matches.
        self.films: list[IndexedFilm | None] = []
        self._rater_indices: dict[str, int] = {}
        self._rater_hashes, self._film_hashes = array("Q"), array("Q")
        self._film_is_matched = bytearray()
        self._checksum = 0

    @property
    def digest(self) -> str:
        """A hash of the ratings that is independent of file names, format, encoding and row order.

        It is stored in `Dataset.digest`: if the hashed input changes, a repeated import duplicates the ratings.
        """
        return f"{self._checksum:016x}"

    @property
    def resume_key(self) -> str:
        """A hash of the ratings and of the order in which their raters are written."""
        content = self._rater_hashes.tobytes() + f"{self._checksum} {self.accepted_count}".encode()
        return hashlib.sha256(content).hexdigest()[:16]

    def register_rater(self, cell: str) -> int:
        """Return the index of the rater that `cell` names."""
        if not (name := clean_text(cell)):
            raise RowError("the user is empty")
        if name not in self._rater_indices:
            self._rater_indices[name] = len(self._rater_indices)
            self._rater_hashes.append(_hash_text(name))
        return self._rater_indices[name]

    def register_film(self, record: FilmRecord) -> int:
        """Add `record` to the plan, and return its index in `films`."""
        identity = next(iter(record.ids.values()), None) or (make_title_key(record.title), record.year)
        self._film_hashes.append(_hash_text(repr(identity)))
        self.films.append(self.plan.add_record(record))
        self._film_is_matched.append(self.films[-1] is not None)
        return len(self.films) - 1

    def add_ratings(self, columns: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Spool the rows whose film is matched, and return their mask, shape (rows,).

        `columns` has shape (4, rows), in the field order of `RATING_DTYPE`.
        """
        raters, films, half_stars, timestamps = columns
        row_hashes = np.frombuffer(self._rater_hashes, np.uint64)[raters]
        for column in (np.frombuffer(self._film_hashes, np.uint64)[films], half_stars, timestamps):
            row_hashes = (row_hashes ^ column.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
            row_hashes ^= row_hashes >> np.uint64(29)
        self._checksum = (self._checksum + int(row_hashes.sum())) % 2**64
        is_matched: NDArray[np.bool_] = np.frombuffer(self._film_is_matched, np.bool_)[films]
        ratings = np.rec.fromarrays(columns[:, is_matched], dtype=RATING_DTYPE)
        self.spool.add_ratings(ratings.view(RATING_DTYPE, np.ndarray))
        self.accepted_count += int(is_matched.sum())
        return is_matched


def _hash_text(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())
