"""The parser's second pass: combine the spans into parts, by negation, alternatives and comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from recommender.moods.lexicon import Operator, match_phrase
from recommender.moods.parts import Constraint, Criterion, Mood, MoodPart, Reference
from recommender.moods.quantities import make_runtime_constraint, make_year_constraint, match_quantity
from recommender.moods.scanner import Scanner, Span
from recommender.moods.tokens import tokenize_request
from recommender.moods.topics import build_topic

MIN_RUNTIME_DIFFERENCE_MINUTES = 10
# What a comparative means when there is no film to compare with.
ABSOLUTE_WORDS = {Operator.SHORTER: "short", Operator.LONGER: "long", Operator.NEWER: "recent", Operator.OLDER: "old"}
NEGATIONS = (Operator.NEGATION, Operator.WIDE_NEGATION)
# These operators are part of the text of the criterion that follows.
CUES = (Operator.SIMILARITY, Operator.PREFERENCE, Operator.DIRECTOR, Operator.ACTOR, Operator.SETTING)
SUBJECT_KINDS = ("genre", "tag", "plot")
ORIGIN_KINDS = ("country", "language")


@dataclass(frozen=True)
class Phrase:
    """A criterion, and the operators between it and the previous one."""

    criterion: Criterion | None  # None if it was not understood
    text: str
    operators: tuple[Operator, ...]
    is_adjacent: bool  # whether no word separates it from the previous one
    is_plural: bool
    has_article: bool


def parse_mood(text: str) -> Mood:
    """Read a typed request. It makes a few indexed queries, for names and titles."""
    phrases = _PhraseReader(text).read_phrases()
    unknown_phrases = [phrase.text for phrase in phrases if phrase.criterion is None]
    return Mood(tuple(_combine_phrases(phrases)), tuple(dict.fromkeys(unknown_phrases)))


class _PhraseReader:
    def __init__(self, text: str) -> None:
        self._text, self._tokens = text, tokenize_request(text)
        scanner = Scanner([token.word for token in self._tokens])
        self._words, self._spans = scanner.words, _join_unknown_words(scanner.scan_spans())

    def read_phrases(self) -> list[Phrase]:
        phrases: list[Phrase] = []
        pending: list[Span] = []  # the operators since the last phrase
        for span in self._spans:
            if span.meaning is Operator.PERMISSION and not pending:
                del phrases[-1:]
            elif self._words[span.start : span.stop] == ["free"] and phrases and not pending:
                phrases[-1] = replace(phrases[-1], operators=(*phrases[-1].operators, Operator.NEGATION))
            elif isinstance(span.meaning, Operator) and span.meaning not in (Operator.UNSUPPORTED, *ABSOLUTE_WORDS):
                pending.append(span)
            else:
                if not any(operator.meaning is Operator.INDIFFERENCE for operator in pending):
                    phrases.append(self._build_phrase(span, pending))
                pending = []
        return phrases

    def _build_phrase(self, span: Span, operator_spans: Sequence[Span]) -> Phrase:
        criterion, text = self._resolve_criterion(span), self._get_text(span.start, span.stop)
        cues = [cue for cue in operator_spans if cue.meaning in CUES or self._words[cue.start] == "about"]
        if isinstance(criterion, Reference):
            text = f"like {text}"
        elif cues and criterion and criterion.kind in ("person", "plot"):
            text = f"{self._get_text(cues[-1].start, cues[-1].stop)} {text}"
        return Phrase(
            criterion,
            text,
            tuple(operator.meaning for operator in operator_spans if isinstance(operator.meaning, Operator)),
            is_adjacent=not operator_spans,
            is_plural=self._words[span.stop - 1].endswith("s"),
            has_article=any(self._words[operator.start] in ("a", "an", "another") for operator in operator_spans),
        )

    def _resolve_criterion(self, span: Span) -> Criterion | None:
        if span.meaning is None:
            return build_topic(self._words[span.start : span.stop])
        if not isinstance(span.meaning, Operator):
            return span.meaning
        if span.meaning is Operator.UNSUPPORTED:
            return None
        references = (other.meaning for other in self._spans if isinstance(other.meaning, Reference))
        return _compare_with_reference(span.meaning, next(references, None))

    def _get_text(self, start: int, stop: int) -> str:
        return self._text[self._tokens[start].start : self._tokens[stop - 1].stop]


def _join_unknown_words(spans: Sequence[Span]) -> list[Span]:
    """Join the words outside the lexicon that only filler words and "and" separate: they describe one plot."""
    joined: list[Span] = []
    for span in spans:
        index = len(joined) - 1
        while index >= 0 and joined[index].meaning in (Operator.FILLER, Operator.CONJUNCTION, Operator.DIRECTOR):
            index -= 1
        if span.meaning is None and index >= 0 and joined[index].meaning is None:
            joined[index:] = [Span(None, joined[index].start, span.stop)]
        else:
            joined.append(span)
    return joined


def _compare_with_reference(operator: Operator, reference: Reference | None) -> Criterion | None:
    runtime, year = (reference.runtime, reference.year) if reference else (None, None)
    if runtime and operator is Operator.SHORTER:
        return make_runtime_constraint(None, max(runtime - MIN_RUNTIME_DIFFERENCE_MINUTES, 1))
    if runtime and operator is Operator.LONGER:
        return make_runtime_constraint(runtime + MIN_RUNTIME_DIFFERENCE_MINUTES, None)
    if year and operator is Operator.NEWER:
        return make_year_constraint(year + 1, None)
    if year and operator is Operator.OLDER:
        return make_year_constraint(None, year - 1)
    match = match_quantity([ABSOLUTE_WORDS[operator]]) or match_phrase([ABSOLUTE_WORDS[operator]])
    return match[0] if match and isinstance(match[0], Constraint) else None


def _combine_phrases(phrases: Sequence[Phrase]) -> list[MoodPart]:
    parts: list[MoodPart] = []
    negation: Operator | None = None  # the one that governed the previous phrase
    has_open_alternative = False  # as in "French comedy or Italian horror", until "horror"
    for index, phrase in enumerate(phrases):
        if negation and phrase.is_adjacent and _is_head_noun(phrase, phrases[index - 1]):
            continue
        negation = _find_negation(phrases[index:], negation)
        has_open_alternative = Operator.ALTERNATIVE in phrase.operators or (has_open_alternative and phrase.is_adjacent)
        if not (criterion := phrase.criterion):
            continue
        part = MoodPart((criterion,), f"no {phrase.text}" if negation else phrase.text, is_negated=bool(negation))
        if any(part.is_negated == other.is_negated and part.criteria == other.criteria for other in parts):
            continue
        if (other_index := _find_alternative(parts, part, has_open_alternative)) is None:
            parts.append(part)
        else:
            other = parts[other_index]
            parts[other_index] = MoodPart((*other.criteria, criterion), f"{other.text} or {part.text}")
            has_open_alternative &= criterion.kind not in SUBJECT_KINDS
    return parts


def _is_head_noun(phrase: Phrase, modifier: Phrase) -> bool:
    """In "not a teen comedy" and "no teen comedies", comedy is not requested. In "non-violent thriller", it is."""
    is_genre = phrase.criterion is not None and phrase.criterion.kind == "genre"
    return is_genre and (modifier.has_article or phrase.is_plural)


def _find_negation(phrases: Sequence[Phrase], previous: Operator | None) -> Operator | None:
    """Return the negation that governs `phrases[0]`. `previous` governed the phrase before it."""
    operators = list(phrases[0].operators)
    boundaries = [
        index for index, operator in enumerate(operators) if operator in (Operator.SEPARATOR, Operator.CONTRAST)
    ]
    if negations := [operator for operator in operators[max(boundaries, default=0) :] if operator in NEGATIONS]:
        return negations[-1]
    if Operator.ALTERNATIVE in operators or (
        operators == [Operator.CONJUNCTION] and previous is Operator.WIDE_NEGATION
    ):
        return previous
    # A comma continues the negation only in a list that "or" ends, as in "no gore, ghosts or zombies".
    for index, phrase in enumerate(phrases):
        if phrase.operators != (Operator.SEPARATOR,):
            ends_list = (
                index > 0 and Operator.ALTERNATIVE in phrase.operators and Operator.NEGATION not in phrase.operators
            )
            return previous if ends_list else None
    return None


def _find_alternative(parts: Sequence[MoodPart], part: MoodPart, follows_or: bool) -> int | None:
    """Return the index of the part to which `part` is an alternative."""
    if part.is_negated:
        return None
    for index, other in reversed(list(enumerate(parts))):
        if other.is_negated:
            continue
        # Nobody asks for a film of both the 1980s and the 1990s, or for one both French and Korean.
        if (other.kind == part.kind == "country") or (_is_period(other) and _is_period(part)):
            return index
        groups = (SUBJECT_KINDS, ORIGIN_KINDS, ("person",), ("year",), ("runtime",), ("standing",))
        if follows_or and any(part.kind in kinds and other.kind in kinds for kinds in groups):
            return index
    return None


def _is_period(part: MoodPart) -> bool:
    """Return whether `part` has both a first and a last year."""
    criterion = part.criteria[0]
    return isinstance(criterion, Constraint) and criterion.kind == "year" and len(criterion.filters) > 1
