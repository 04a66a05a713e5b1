"""Synthetic relevance judgments: known-item queries made by misspelling the catalog's titles."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence

from recsite.text.normalization import split_words

# Query -> film -> relevance grade.
type Judgments = dict[str, dict[int, float]]
MIN_MISSPELLED_WORD_LENGTH = 6


def generate_misspelled_queries(titles: Mapping[int, str], count: int, seed: int = 0) -> Judgments:
    """Return judgments for up to `count` queries, each a unique title with one edit in its longest word."""
    rng = random.Random(seed)
    words_by_film = {film: tuple(split_words(title)) for film, title in titles.items()}
    title_counts = Counter(words_by_film.values())
    eligible_films = [
        film
        for film, words in words_by_film.items()
        if title_counts[words] == 1 and any(len(word) >= MIN_MISSPELLED_WORD_LENGTH for word in words)
    ]
    sampled_films = rng.sample(eligible_films, min(count, len(eligible_films)))
    return {_misspell_title(words_by_film[film], rng): {film: 1.0} for film in sampled_films}


def _misspell_title(words: Sequence[str], rng: random.Random) -> str:
    word = max(words, key=len)
    index = rng.randrange(1, len(word) - 1)
    prefix, letter, next_letter, suffix = word[:index], word[index], word[index + 1], word[index + 2 :]
    deletion, insertion, transposition = next_letter, letter * 2 + next_letter, next_letter + letter
    substitution = rng.choice("aeiourst") + next_letter
    edits = [edit for edit in (deletion, insertion, transposition, substitution) if edit != letter + next_letter]
    return " ".join(words).replace(word, prefix + rng.choice(edits) + suffix, 1)
