"""The controlled vocabulary of tags: what a film feels like, and what it is about."""

import tomllib
from functools import cache, lru_cache
from importlib.resources import files

from recsite.text.normalization import split_words

TONES = (
    *("feel-good", "cosy", "heartwarming", "inspiring", "tearjerker", "bittersweet", "melancholy", "bleak", "dark"),
    *("disturbing", "scary", "creepy", "gory", "violent", "tense", "action-packed", "light-hearted", "funny", "silly"),
    *("witty", "dark comedy", "satire", "parody", "raunchy", "quirky", "whimsical", "surreal", "mind-bending"),
    *("thought-provoking", "slow", "atmospheric", "visually stunning", "stylish", "gritty", "realistic", "epic"),
    *("romantic", "erotic", "nostalgic", "campy", "cult", "family-friendly", "twist ending", "nonlinear"),
    *("dialogue-driven", "psychological"),
)
THEMES = (
    *("coming of age", "high school", "friendship", "family", "marriage", "grief", "loneliness", "mental illness"),
    *("addiction", "illness", "obsession", "revenge", "redemption", "survival", "queer", "race", "feminist", "class"),
    *("immigration", "politics", "religion", "true story", "biopic", "period piece", "based on a book", "world war ii"),
    *("military", "courtroom", "journalism", "business", "sports", "music", "dance", "artists", "show business"),
    *("food", "road trip", "small town", "nature", "animals", "christmas", "heist", "con artists", "gangsters"),
    *("serial killer", "detective", "whodunit", "spies", "assassins", "prison", "conspiracy", "martial arts", "cars"),
    *("superhero", "space", "aliens", "robots", "time travel", "dystopia", "post-apocalyptic", "disaster", "monsters"),
    *("zombies", "vampires", "ghosts", "occult", "slasher", "body horror", "found footage", "magic", "fairy tale"),
    *("swordplay", "quest", "anime"),
)
TAGS = (*TONES, *THEMES)
TAG_COLUMNS = {tag: column for column, tag in enumerate(TAGS)}

# Without the final "s", each means something else.
INVARIANT_WORDS = frozenset({"cults", "news", "goods", "blues"})
# Sources write "heist film" and "Christmas movies".
KEYWORD_SUFFIXES = ("film", "movie", "fiction", "drama", "comedy", "thriller", "horror")


def make_phrase_key(phrase: str) -> tuple[str, ...]:
    """Return the normalized words of `phrase` without plural endings."""
    return tuple(map(strip_plural, split_words(phrase)))


def strip_plural(word: str) -> str:
    """Map a singular and its plural to one key. A stemmer would also conflate "animal", "anime" and "animation"."""
    if len(word) > 3 and word.endswith("s") and not word.endswith("ss") and word not in INVARIANT_WORDS:
        word = word[:-1]
    return f"{word[:-2]}y" if len(word) > 3 and word.endswith("ie") else word


@cache
def load_tag_synonyms() -> dict[str, list[str]]:
    """Return the phrases of each tag, starting with its name."""
    synonyms = tomllib.loads(files("recsite.catalog").joinpath("tag_synonyms.toml").read_text("utf-8"))
    return {tag: [tag, *map(str.strip, synonyms[tag].split(","))] for tag in TAGS}


@lru_cache(maxsize=2**16)
def find_keyword_tag(keyword: str) -> str | None:
    """Return the tag of which `keyword` is a synonym."""
    key, tags_by_key = make_phrase_key(keyword), _get_tags_by_key()
    while key not in tags_by_key and key[-1:] and key[-1] in map(strip_plural, KEYWORD_SUFFIXES):
        key = key[:-1]
    return tags_by_key.get(key)


@cache
def _get_tags_by_key() -> dict[tuple[str, ...], str]:
    return {make_phrase_key(phrase): tag for tag, phrases in load_tag_synonyms().items() for phrase in phrases}
