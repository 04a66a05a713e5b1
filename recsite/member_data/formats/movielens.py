"""MovieLens.org: one CSV file of undated ratings, or of the wishlist, which has no `rating` column."""

from recsite.member_data.formats.specs import TableSpec, Upload, UploadSpec, override_aliases
from recsite.member_data.models import Kind


def detect_format(upload: Upload) -> UploadSpec | None:
    specs = [
        TableSpec(
            override_aliases(table, movielens=["movie id"]),
            Kind.RATING if table.has_columns("rating") else Kind.WATCHLIST,
            has_catalog_titles=True,
        )
        for table in upload.find_tables()
        if table.has_columns("movie_id", "average")
    ]
    return UploadSpec("MovieLens export", specs) if specs else None
