"""The parser's first pass: label each span of a request's words with its meaning, from left to right."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from recommender.moods import names
from recommender.moods.lexicon import Meaning, Operator, correct_spelling, is_lexicon_word, match_phrase
from recommender.moods.parts import Constraint, Reference, Topic
from recommender.moods.quantities import match_quantity
from recommender.moods.tokens import SEPARATOR
from search.plots import get_plot_frequency, is_known_word

# A word that occurs less often in plots, per million words, is more probably a surname or a title than a subject.
MAX_NAME_PLOT_FREQUENCY = 45
MIN_BARE_TITLE_RENOWN = 5  # for a title that no "like" introduces
MIN_PARTIAL_TITLE_WORDS = 3
TITLE_TERMINATORS = {SEPARATOR, "but", "only", "except", "without", "meets", "yet", "though"}
ROLE_PARAMETERS: dict[Meaning | None, str] = {Operator.DIRECTOR: "director", Operator.ACTOR: "actor"}
JOINING_OPERATORS = (Operator.ALTERNATIVE, Operator.CONJUNCTION)

type Match = tuple[Meaning | None, int]


@dataclass(frozen=True)
class Span:
    meaning: Meaning | None  # None for a word outside the lexicon
    start: int  # indices of words
    stop: int


class Scanner:
    """`words` becomes the request's words with their spelling corrected."""

    def __init__(self, words: Sequence[str]) -> None:
        self._typed_words = list(words)
        self.words = list(map(_correct_word, words))
        self._full_names = names.find_full_names(self._generate_name_keys())
        self._spans: list[Span] = []

    def scan_spans(self) -> list[Span]:
        index = 0
        while index < len(self.words):
            meaning, count = self._match_span(index)
            self._spans.append(Span(meaning, index, index + count))
            index += count
        return self._spans

    def _match_span(self, index: int) -> Match:
        cue = self._get_cue(index)
        known = _match_known_phrase(self.words[index:])
        if cue is Operator.SETTING and known and isinstance(known[0], Constraint):
            # A year or a country of the story says nothing about those of the production.
            return _convert_to_topic(known[0], self.words[index : index + known[1]]), known[1]
        return (
            self._match_full_name(index, cue)
            or self._match_title(index, cue, known)
            or self._match_surname(index, cue, known)
            or known
            or (None, 1)
        )

    def _get_cue(self, index: int) -> Meaning | None:
        """Return the meaning that governs the word at `index`. After "like X and", that is "like" again."""
        meanings = [span.meaning for span in self._spans]
        if len(meanings) > 1 and meanings[-1] in JOINING_OPERATORS and isinstance(meanings[-2], Reference):
            return Operator.PREFERENCE
        if meanings[-1:] == [Operator.FILLER]:
            if self.words[index - 1] == "about" or meanings[-2:-1] == [Operator.SETTING]:
                return Operator.SETTING
            return None
        return meanings[-1] if meanings else Operator.SEPARATOR

    def _generate_name_keys(self) -> Iterator[str]:
        for start in range(len(self.words)):
            for count in range(2, names.MAX_NAME_WORDS + 1):
                if not all(map(is_lexicon_word, words := self._typed_words[start : start + count])):
                    yield " ".join(words)

    def _match_full_name(self, index: int, cue: Meaning | None) -> Match | None:
        for count in range(min(names.MAX_NAME_WORDS, len(self.words) - index), 1, -1):
            if name := self._full_names.get(" ".join(self._typed_words[index : index + count])):
                if cue is Operator.SETTING:
                    return Topic(name), count
                return names.make_person_constraint(name, ROLE_PARAMETERS.get(cue, "person")), count
        return None

    def _match_surname(self, index: int, cue: Meaning | None, known: Match | None) -> Match | None:
        """Also matches a misspelled full name, and a possessive such as "Nolan's"."""
        if known or cue is Operator.SETTING:
            return None
        for count in (2, 1):
            words = self._typed_words[index : index + count]
            is_rare = get_plot_frequency(words[-1]) <= MAX_NAME_PLOT_FREQUENCY
            if len(words) < count or not (is_rare or cue in ROLE_PARAMETERS or count > 1):
                continue
            name = names.find_known_person(words, allows_typo=not all(map(is_known_word, words)))
            if not name and not is_known_word(words[-1]):
                name = names.find_known_person([*words[:-1], words[-1].removesuffix("s")], allows_typo=False)
            if name:
                return names.make_person_constraint(name, ROLE_PARAMETERS.get(cue, "person")), count
        return None

    def _match_title(self, index: int, cue: Meaning | None, known: Match | None) -> Match | None:
        words = self._typed_words[index:]
        clause = list(takewhile(lambda word: word not in TITLE_TERMINATORS, words))
        if words[len(clause) : len(clause) + 1] == ["meets"] and cue is Operator.SEPARATOR:
            cue = Operator.SIMILARITY
        if cue is Operator.SIMILARITY or cue is Operator.PREFERENCE:
            return self._match_cued_title(index, clause, cue, known)
        if cue is not Operator.SEPARATOR or _is_fully_known(self.words[index : index + len(clause)]):
            return None
        subjects = [word for word in clause if word not in ("the", "a")]
        if len(subjects) == 1 and get_plot_frequency(subjects[0]) > MAX_NAME_PLOT_FREQUENCY:
            return None
        exact = names.find_exact_title(clause, MIN_BARE_TITLE_RENOWN)
        return exact if exact and exact[1] == len(clause) else None

    def _match_cued_title(self, index: int, clause: list[str], cue: Meaning, known: Match | None) -> Match | None:
        # A title may contain a terminator, as "Monsters, Inc." does.
        words = self._typed_words[index:]
        positions = [position for position, word in enumerate(words) if word != SEPARATOR]
        if exact := names.find_exact_title([words[position] for position in positions]):
            exact = exact[0], positions[exact[1] - 1] + 1
        if not clause or (known and cue is Operator.PREFERENCE and not (exact and exact[1] > known[1] + 1)):
            return None
        # "Lord of the Rings" is an obscure film's whole title, and the start of a famous one's.
        if (
            exact
            and exact[1] == len(clause) >= MIN_PARTIAL_TITLE_WORDS
            and not names.find_exact_title(clause, MIN_BARE_TITLE_RENOWN)
        ):
            return names.find_approximate_title(clause) or exact[0], exact[1]
        if exact and (exact[1] >= len(clause) or _match_known_phrase(self.words[index + exact[1] :])):
            return exact
        for count in range(min(len(clause), names.MAX_TITLE_WORDS), 0, -1):
            if count < len(clause) and clause[count] not in ("and", "or", "with", "from", "in", "for"):
                continue
            is_phrase = _is_fully_known(clause[:count]) and not clause[0].isdigit()
            if is_phrase or names.find_known_person(clause[:count], allows_typo=False):
                return exact if exact and exact[1] >= count else None
            if reference := names.find_approximate_title(clause[:count]):
                return reference, count
        return (Operator.UNSUPPORTED, len(clause)) if cue is Operator.SIMILARITY and not known else None


def _correct_word(word: str) -> str:
    if is_lexicon_word(word) or match_phrase([word]) or is_known_word(word):
        return word
    return correct_spelling(word) or word


def _match_known_phrase(words: Sequence[str]) -> Match | None:
    """Return the longer of a quantity and a phrase of the lexicon."""
    matches: list[Match] = [match for match in (match_phrase(words), match_quantity(words)) if match]
    return max(matches, key=lambda match: match[1], default=None)


def _is_fully_known(words: Sequence[str]) -> bool:
    index = 0
    while index < len(words) and (match := _match_known_phrase(words[index:])):
        index += match[1]
    return index == len(words)


def _convert_to_topic(constraint: Constraint, words: Sequence[str]) -> Meaning:
    if constraint.kind == "year" and constraint.label[:-1].isdigit():
        return Topic(constraint.label)  # plots write "1980s", not "80s"
    return Topic(" ".join(words)) if constraint.kind in ("year", "country", "language", "standing") else constraint
