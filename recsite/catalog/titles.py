"""Title parsing, and the normalized keys by which titles are matched."""

import html
import re
from typing import NamedTuple

from recsite.text.normalization import split_words

ARTICLES = "The|A|An|La|Le|Les|L'|Il|El|Der|Die|Das|Los|Las|Lo|I|Un|Une|Una|De|Den|Det|En|Ett|Da"
TRAILING_ARTICLE = re.compile(rf"(?P<name>.+?), (?P<article>{ARTICLES})(?P<subtitle>(?::| -) .*)?")
# "Die, Mommie, Die" and "Me, Myself, I" are lists of English words.
WORD_LIST = re.compile(r"[^,]+, [^,]+, (Die|I)|(\w+), \2")
TRAILING_YEAR = re.compile(r"(?<=.)\(((?:18|19|20)\d\d)(?: ?[-–—] ?(?:\d{4}|\d\d)?)? ?\)\)?$")
TRAILING_PARENTHESES = re.compile(r"(?<=\S) \(((?:[^()]|\([^()]*\))+)\)$")
# In "Birdman: Or (The Unexpected Virtue of Ignorance)" the parentheses are part of the title.
DANGLING_OR = re.compile(r"\Wor$", re.IGNORECASE)
ALSO_KNOWN_AS = re.compile(r"^(?:a\.k\.a\.?|aka) ", re.IGNORECASE)
MAX_TITLE_LENGTH = 500


class ParsedTitle(NamedTuple):
    name: str
    year: int | None
    alternates: tuple[str, ...] = ()


def parse_title(text: str) -> ParsedTitle:
    """Parse a title in MovieLens's style.

    `Port, The (Hafen, Der) (1999)` is The Port, of 1999, also called Der Hafen. Parentheses hold alternate titles
    only in that style, which a year or a trailing article identifies: `To Have (Or Not)` is one title.
    """
    text = " ".join(re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text[:MAX_TITLE_LENGTH]).split())
    year = TRAILING_YEAR.search(text)
    without_year = text[: year.start()].rstrip() if year else text
    name, alternates = without_year, list[str]()
    while parentheses := TRAILING_PARENTHESES.search(name):
        if DANGLING_OR.search(name, endpos=parentheses.start()):
            break
        name = name[: parentheses.start()]
        alternates.insert(0, _move_article_to_front(ALSO_KNOWN_AS.sub("", parentheses[1].strip())))
    if not year and _move_article_to_front(name) == name:
        return ParsedTitle(without_year, None)
    return ParsedTitle(_move_article_to_front(name), int(year[1]) if year else None, tuple(filter(None, alternates)))


def _move_article_to_front(name: str) -> str:
    match = TRAILING_ARTICLE.fullmatch(name)
    if not match or WORD_LIST.fullmatch(name):
        return name
    space = "" if match["article"].endswith("'") else " "
    return f"{match['article']}{space}{match['name']}{match['subtitle'] or ''}"


def format_title(title: str, year: int | None) -> str:
    return f"{title} ({year})" if year else title


def make_title_key(name: str) -> str:
    """Return the title without case, accents, spaces or punctuation. A title of symbols alone is its own key.

    The result is stored in `Title.key`, and hashed into the ids of `recsite.catalog.planning`.
    """
    return "".join(split_words(name.replace("&", " and ")))[:MAX_TITLE_LENGTH] or name
