"""A film's cover: its stored poster, over a typographic design whose classes of `covers.css` this module selects."""

from functools import lru_cache
from hashlib import blake2s
from string import ascii_uppercase

from recsite.catalog.queries import FilmSummary

# The first of these that a film has selects its color palette, so the most distinctive genres come first.
PALETTE_GENRES = (
    *("Film-Noir", "Western", "Animation", "Horror", "Documentary", "Musical", "War", "Sci-Fi", "Fantasy"),
    *("Children", "Mystery", "Crime", "Action", "Adventure", "Thriller", "Romance", "Comedy", "Drama"),
)
SHAPE_COUNT, TINT_COUNT, FONT_COUNT = 12, 5, 3
UPPERCASE_FONT_INDEX = 1
# (CSS class, maximum word width, maximum title length). Widths are in lowercase letters, and allow for a wide font.
FONT_SIZES = (("xl", 5.1, 11), ("l", 7.3, 20), ("m", 10, 36), ("s", 12.8, 64))
LETTER_WIDTHS = {
    **dict.fromkeys(ascii_uppercase, 1.15),
    **dict.fromkeys("mwMW", 1.5),
    **dict.fromkeys("fijlrtI.,:'", 0.6),
}


def get_cover_classes(film: FilmSummary) -> str:
    shape, tint, font = blake2s(f"{film.title}{film.year}".encode(), digest_size=3).digest()
    palette = next((genre for genre in PALETTE_GENRES if genre in film.genres), "Drama").lower()
    size = _select_font_size(film.title.upper() if font % FONT_COUNT == UPPERCASE_FONT_INDEX else film.title)
    return f"{palette} shape{shape % SHAPE_COUNT} tint{tint % TINT_COUNT} font{font % FONT_COUNT} {size}"


@lru_cache(maxsize=4096)
def _select_font_size(title: str) -> str:
    word_width = max((sum(LETTER_WIDTHS.get(letter, 1) for letter in word) for word in title.split()), default=0)
    fitting_sizes = (
        name for name, max_width, max_length in FONT_SIZES if word_width <= max_width and len(title) <= max_length
    )
    return next(fitting_sizes, "xs")


def get_poster_url(film: FilmSummary) -> str:
    """Return the URL of the site's own copy, or "". Hard-coded, because `reverse` is too slow for 24 cards."""
    return film.poster_key and f"/posters/{film.poster_key}.webp"
