"""Parses a Letterboxd RSS feed into the rows of an import."""

import html
import io
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.etree import ElementTree

import nh3

from recsite.core.errors import InputError
from recsite.diary.text import ELEMENT_NAMES, MAX_REVIEW_LENGTH
from recsite.member_data.formats.specs import TableSpec, Upload, UploadSpec
from recsite.member_data.models import Kind
from recsite.member_data.parser import LIMITS, ParsedUpload, parse_upload
from recsite.tabular.limits import Budget
from recsite.tabular.options import ImportOptions
from recsite.tabular.source_file import SourceFile
from recsite.tabular.tables import Table

NAMESPACES = {"letterboxd": "https://letterboxd.com", "tmdb": "https://themoviedb.org"}
ENTRY_GUID = re.compile(r"letterboxd-(watch|review)-\d{1,20}")
SPOILER_NOTICE = re.compile(r"\s*<em>This review may contain spoilers\.[^<]*</em>")
# A feed has the latest 50 entries.
MAX_ENTRIES = 200
FORMAT_NAME = "Letterboxd feed"


class FeedEntry(NamedTuple):
    """Each field after `guid` is a column, as an export would write it."""

    guid: str
    title: str
    year: str
    tmdb: str
    date: str
    rating: str
    rewatch: str
    review: str
    spoiler: str
    like: str


def parse_feed(content: bytes) -> list[FeedEntry]:
    """Return the entries about films, oldest first. Lists and television series are left out."""
    try:
        channel = ElementTree.fromstring(content).find("channel")  # expat limits the expansion of entities
    except ElementTree.ParseError, LookupError, ValueError:
        channel = None
    if channel is None:
        raise InputError("Letterboxd answered with something other than a feed.")
    items = [
        item
        for item in channel.findall("item")
        if ENTRY_GUID.fullmatch(_get_text(item, "guid")) and not _get_text(item, "tmdb:tvId")
    ]
    return list(map(_parse_item, reversed(items[:MAX_ENTRIES])))


def build_upload(username: str, entries: Sequence[FeedEntry]) -> ParsedUpload:
    """A rating is dated by its viewing, so that logging an old viewing does not replace a newer opinion."""
    file = SourceFile(PurePosixPath("feed"), 0, io.BytesIO, Budget(LIMITS))
    columns = {name: index for index, name in enumerate(FeedEntry._fields)}

    def build_table(selected_entries: Sequence[FeedEntry]) -> Table:
        rows = [(line, list(entry)) for line, entry in enumerate(selected_entries, 1)]
        return Table(file, rows.__iter__, list(columns), columns)

    specs = [
        TableSpec(build_table(entries), Kind.RATING, skip_unrated=True),
        TableSpec(build_table(entries), Kind.VIEWING),
        TableSpec(build_table([entry for entry in entries if entry.like == "Yes"]), Kind.LIKED),
    ]
    return parse_upload(f"letterboxd.com/{username}", UploadSpec(FORMAT_NAME, specs), Upload([], ImportOptions()))


def _parse_item(item: ElementTree.Element) -> FeedEntry:
    guid = _get_text(item, "guid")
    # The description of an entry without a review is a poster and a sentence that Letterboxd wrote.
    description, spoiler_count = SPOILER_NOTICE.subn("", _get_text(item, "description") if "review" in guid else "")
    return FeedEntry(
        guid=guid,
        title=_get_text(item, "letterboxd:filmTitle"),
        year=_get_text(item, "letterboxd:filmYear"),
        tmdb=_get_text(item, "tmdb:movieId"),
        date=_get_text(item, "letterboxd:watchedDate"),
        rating=_get_text(item, "letterboxd:memberRating"),
        rewatch=_get_text(item, "letterboxd:rewatch"),
        review=_convert_review(description),
        spoiler="Yes" if spoiler_count else "No",
        like=_get_text(item, "letterboxd:memberLike"),
    )


def _convert_review(description: str) -> str:
    """Convert HTML to a review as a member would write it: blank lines between paragraphs, and no entities."""
    markup = nh3.clean(description[:MAX_REVIEW_LENGTH], tags=set(ELEMENT_NAMES), attributes={"*": set()})
    paragraphs = (paragraph.replace("<br>", "\n").strip() for paragraph in re.split("</?p>", markup))
    return html.unescape("\n\n".join(filter(None, paragraphs)))


def _get_text(item: ElementTree.Element, path: str) -> str:
    return item.findtext(path, "", NAMESPACES).strip()
