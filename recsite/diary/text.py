"""The text of a viewing: its review, its tags, and the form in which both are searched."""

import re
from collections.abc import Iterable
from html import escape

import nh3
from django.core.exceptions import ValidationError
from django.utils.safestring import SafeString

from recsite.text.normalization import normalize_text

MAX_REVIEW_LENGTH = 100_000
MAX_TAG_COUNT, MAX_TAG_LENGTH = 50, 100
# The parser's time is quadratic in the depth of nesting. Further markup is displayed as text.
MAX_MARKUP_COUNT = 500
ELEMENT_NAMES = frozenset({"p", "br", "i", "em", "b", "strong", "blockquote"})
MARKUP_PATTERN = re.compile(rf"(</?(?:{'|'.join(sorted(ELEMENT_NAMES))}) ?/?>)", re.IGNORECASE)
BLOCK_BOUNDARY_PATTERN = re.compile(r"</?(?:blockquote|p) ?/?>|\n\s*\n", re.IGNORECASE)
CONTROL_CHARACTER_PATTERN = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")

_sanitizer = nh3.Cleaner(tags=set(ELEMENT_NAMES), attributes={"*": set()})


def clean_review(text: str) -> str:
    """Return `text` as it is stored: with Unix line breaks and no control characters. Markup is left as written."""
    review = CONTROL_CHARACTER_PATTERN.sub("", re.sub("\r\n?", "\n", text)).strip()
    if len(review) > MAX_REVIEW_LENGTH:
        raise ValidationError(f"A review can have {MAX_REVIEW_LENGTH:,} characters; this one has {len(review):,}.")
    return review


def render_review(review: str) -> SafeString:
    """Return `review` as HTML. Blank lines and the bare tags of `ELEMENT_NAMES` are markup; the rest is escaped."""
    segments = MARKUP_PATTERN.split(review, MAX_MARKUP_COUNT)
    segments[::2] = [escape(text) for text in segments[::2]]
    html = BLOCK_BOUNDARY_PATTERN.sub(_open_paragraph, "".join(segments))
    html = re.sub("<p>\\s+", "<p>", f"<p>{html}")
    # The sanitizer closes the open elements, so that a review cannot affect the rest of the page.
    html = re.sub(r"\n+(?=</p>)", "", _sanitizer.clean(html))
    return SafeString(html.replace("<p></p>", "").replace("\n", "<br>"))


def _open_paragraph(boundary: re.Match[str]) -> str:
    return f"{boundary[0]}<p>" if "blockquote" in boundary[0].lower() else "<p>"


def clean_tags(texts: Iterable[str]) -> list[str]:
    """Split each of `texts` at commas. Of tags that differ only in case, the first is kept."""
    tags_by_key: dict[str, str] = {}
    for text in texts:
        for part in CONTROL_CHARACTER_PATTERN.sub(" ", text).split(","):
            if tag := " ".join(part.split()):
                tags_by_key.setdefault(tag.casefold(), tag)
    tags = list(tags_by_key.values())
    if len(tags) > MAX_TAG_COUNT or any(len(tag) > MAX_TAG_LENGTH for tag in tags):
        raise ValidationError(f"An entry can have {MAX_TAG_COUNT} tags, each of up to {MAX_TAG_LENGTH} characters.")
    return tags


def build_search_text(title: str, review: str, tags: Iterable[str]) -> str:
    """Return the folded words of `title`, `review` and `tags` on the first line, then each tag's marker."""
    words = normalize_text(" ".join([title, MARKUP_PATTERN.sub(" ", review), *tags]))
    return "".join([words, *map(make_tag_marker, tags)])


def make_tag_marker(tag: str) -> str:
    """Return the substring that the search text contains if and only if the viewing has `tag`."""
    return f"\n\t{tag.casefold()}\t"
