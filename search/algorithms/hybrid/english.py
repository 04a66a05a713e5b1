"""English word lists, tokenization and term normalization."""

import re

from recsite.text.normalization import split_words
from recsite.text.stemming import stem_word


def _parse_word_list(text: str) -> list[str]:
    return text.split()


# Shorter than scikit-learn's list, which drops "fire", "alone" and "bill". These words still count in titles.
FUNCTION_WORDS = frozenset(
    _parse_word_list("""
    a about after all also am an and any are as at be been before being both but by can could did do does each for from
    had has have having he her hers herself him himself his how i if in into is it its itself just may me might more
    most must my no not of on only onto or other our out over own she should so some such than that the their them
    themselves then there these they this those to up us very was we were what when where which while who whom whose
    why will with without would you your
    """)
)

# Words that phrase a request rather than describe a film. They are rare in descriptions, so idf would overweight them.
QUERY_STOP_WORDS = frozenset(
    _parse_word_list("""
    advance ago anyone appreciated around basically believe called cant character characters details didnt dont edit
    film films find guy hello help hi im ive kind know like looking lot main maybe memory movie movies name please plot
    possibly pretty probably really recall remember remembered saw scene scenes seen something sort sure thank thanks
    thing think thought title trailer tv vague vaguely watch watched watching years
    """)
)

# Indexed in addition to the genre's name.
GENRE_SYNONYMS = {
    "Animation": ("cartoon",),
    "Children": ("family", "kids"),
    "Comedy": ("funny",),
    "Horror": ("scary",),
    "Romance": ("romantic", "love"),
    "Sci-Fi": ("science fiction", "scifi"),
}

# A query tends to have the everyday word, and a description the formal one. Irregular plurals have different stems.
SYNONYM_GROUPS = tuple(
    group.split("/")
    for group in _parse_word_list("""
    dad/father mum/mom/mother grandma/granny/grandmother grandpa/grandad/grandfather kid/kids/child/children
    teen/teenager guy/bloke/dude/man lady/woman men/man women/woman wives/wife buddy/pal/friend
    cop/policeman/police/detective hitman/assassin mob/mafia/gangster crook/criminal burglar/robber/thief/thieves
    prostitute/hooker/escort lawyer/attorney reporter/journalist writer/author/novelist doctor/surgeon jail/prison
    rich/wealthy/millionaire old/elderly crazy/insane/mad kill/murder die/dies/dying/death stuck/trapped/stranded
    huge/giant flat/apartment holiday/vacation ocean/sea boat/ship plane/airplane/aeroplane bike/bicycle phone/telephone
    tv/television neighbour/neighbor
    """)
)

_ROMAN_NUMERALS = _parse_word_list("ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx")
_NUMBER_WORDS = _parse_word_list("one two three four five six seven eight nine ten eleven twelve thirteen")
NUMERALS = {word: str(number) for number, word in (*enumerate(_ROMAN_NUMERALS, 2), *enumerate(_NUMBER_WORDS, 1))}
_ROMAN_ONE_PATTERN = re.compile(r"\b(war|part|episode|chapter|vol|volume) i\b")
ARTICLES = ("the", "a", "an")


def tokenize_text(text: str) -> list[str]:
    """Return the normalized words of `text`, with "I" replaced by "1" where it is a Roman numeral."""
    words = split_words(text)
    return _ROMAN_ONE_PATTERN.sub(r"\1 1", " ".join(words)).split() if "i" in words else words


def convert_to_term(word: str) -> str:
    """Return the index term of `word`: its digits if it is in NUMERALS, otherwise its stem."""
    return NUMERALS.get(word) or stem_word(word)


def build_relaxed_key(title_words: list[str]) -> str:
    """Concatenate `title_words` without a leading article, "and" or "part", and with NUMERALS as digits."""
    words = title_words[1:] if len(title_words) > 1 and title_words[0] in ARTICLES else title_words
    return "".join(NUMERALS.get(word, word) for word in words if word not in ("and", "part")) or "".join(words)
