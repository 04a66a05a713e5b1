"""One reader per format. A reader returns the spec of an upload that it recognizes, and None for any other."""

from collections.abc import Callable

from recsite.member_data.formats import imdb, letterboxd, movary, movielens, native, netflix, plain, simkl, tmdb, trakt
from recsite.member_data.formats.specs import Upload, UploadSpec

# The first spec is used. Trakt and Letterboxd select files by name and come first, so that the private files of their
# archives are never searched for tables.
READERS: list[Callable[[Upload], UploadSpec | None]] = [
    trakt.detect_format,
    letterboxd.detect_format,
    native.detect_format,
    tmdb.detect_format,
    simkl.detect_format,
    movary.detect_format,
    netflix.detect_format,
    imdb.detect_format,
    movielens.detect_format,
    plain.detect_format,
]
