"""Runtimes and release years, as people write them. Each matcher reads the start of a list of normalized words."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.utils import timezone

from recommender.moods.parts import Constraint, make_filter

NUMBERS = (
    {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10}
    | {"a": 1, "an": 1, "couple of": 2, "a couple of": 2, "few": 4, "twelve": 12, "fifteen": 15, "twenty": 20}
    | {"twenty five": 25, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "eighty": 80, "ninety": 90}
    | {"hundred": 100, "a hundred": 100, "one hundred": 100}
)
DECADE_NAMES = "twenties thirties forties fifties sixties seventies eighties nineties noughties"
DECADES = dict(zip(DECADE_NAMES.split(), range(1920, 2010, 10), strict=True))
DECADE_PORTIONS = {"early": (0, 4), "mid": (3, 7), "late": (5, 9)}
APPROXIMATE_MINUTES, APPROXIMATE_YEARS = 15, 2

NUMBER = rf"(?:[0-9]{{1,4}}(?:\.[0-9]{{1,2}})?|{'|'.join(sorted(NUMBERS, key=len, reverse=True))})"
HOURS, MINUTES = "(?:hours?|hrs?|h)", "(?:minutes?|mins?|m)"
DURATION = (
    rf"(?:[0-9]:[0-9]{{2}}(?: ?{HOURS})?|half an hour|{NUMBER} and a half {HOURS}"
    rf"|{NUMBER} ?{HOURS}(?: and a half| ?(?:and )?[0-9]{{1,2}}(?: ?{MINUTES})?)?|{NUMBER} ?{MINUTES}|hour and a half)"
)
BARE_MINUTES = "(?:[6-9][0-9]|[12][0-9]{2})(?! years?)"
AT_MOST = (
    "under|below|within|sub|max|maximum(?: of)?|at most|up to|(?:less|shorter|fewer) th[ae]n"
    "|(?:no|not|nothing) (?:(?:more|longer) th[ae]n|over|above)"
)
AT_LEAST = "over|above|min|minimum(?: of)?|at least|(?:more|longer) th[ae]n|(?:no|not|nothing) (?:less|shorter) than"
PERIOD = rf"(?:the )?(?:(?:early|mid|late) )?(?:(?:19|20)?[0-9]0(?:s|ies)|{'|'.join(DECADES)}|(?:19|20)[0-9]{{2}})"


class Quantity(NamedTuple):
    constraint: Constraint
    word_count: int


def make_runtime_constraint(minimum: int | None, maximum: int | None) -> Constraint:
    if minimum is not None and maximum is not None:
        label = f"{minimum} to {maximum} minutes"
    else:
        label = f"up to {maximum} minutes" if minimum is None else f"at least {minimum} minutes"
    bounds = {"runtime_min": minimum, "runtime_max": maximum}
    return Constraint("runtime", label, tuple(make_filter(*item) for item in bounds.items() if item[1] is not None))


def make_year_constraint(first_year: int | None, last_year: int | None) -> Constraint:
    if first_year is None or last_year is None:
        label = f"up to {last_year}" if first_year is None else f"from {first_year}"
    elif first_year % 10 == 0 and last_year == first_year + 9:
        label = f"{first_year}s"
    else:
        label = str(first_year) if first_year == last_year else f"{first_year} to {last_year}"
    bounds = {"year_from": first_year, "year_to": last_year}
    return Constraint("year", label, tuple(make_filter(*item) for item in bounds.items() if item[1] is not None))


def match_quantity(words: Sequence[str]) -> Quantity | None:
    text = " ".join(words) + " "
    for pattern, build_constraint in RULES:
        if match := pattern.match(text):
            return Quantity(build_constraint(*match.groups()), len(match[0].split()))
    return None


def parse_period(text: str) -> tuple[int, int]:
    """Return the first and the last year of a match of PERIOD."""
    *modifiers, word = text.split()
    if word.isdigit():
        return int(word), int(word)
    decade = DECADES.get(word) or int(word.rstrip("ies"))
    if decade < 100:
        decade += 2000 if decade < 30 else 1900
    first, last = DECADE_PORTIONS.get("".join(modifiers[-1:]), (0, 9))
    return decade + first, decade + last


def _parse_number(text: str) -> float:
    return NUMBERS.get(text) or float(text)


def _parse_minutes(text: str) -> int:
    """Parse a match of DURATION or BARE_MINUTES."""
    if text == "half an hour":
        return 30
    if clock := re.match(r"(\d):(\d\d)", text):
        return 60 * int(clock[1]) + int(clock[2])
    half_hour = 30 * ("and a half" in text)
    text = re.sub("^hour", "an hour", text.replace(" and a half", ""))
    if hours := re.match(rf"({NUMBER}) ?{HOURS}(?![a-z]) ?(?:and )?(\d*)", text):
        return round(60 * _parse_number(hours[1])) + int(hours[2] or 0) + half_hour
    return round(_parse_number(re.sub(rf" ?{MINUTES}$", "", text)))


def _build_runtime_range(lower: str, upper: str) -> Constraint:
    """`lower` may lack its unit, as in "between 2 and 3 hours"."""
    if re.fullmatch(NUMBER, lower):
        lower += " hours" if _parse_number(lower) < 10 else " minutes"
    return make_runtime_constraint(*sorted([_parse_minutes(lower), _parse_minutes(upper)]))


def _build_approximate_runtime(duration: str) -> Constraint:
    minutes = _parse_minutes(duration)
    return make_runtime_constraint(max(minutes - APPROXIMATE_MINUTES, 1), minutes + APPROXIMATE_MINUTES)


def _build_year_range(first: str, last: str) -> Constraint:
    years = [*parse_period(first), *parse_period(last)]
    return make_year_constraint(min(years), max(years))


def _build_approximate_years(period: str) -> Constraint:
    first_year, last_year = parse_period(period)
    return make_year_constraint(first_year - APPROXIMATE_YEARS, last_year + APPROXIMATE_YEARS)


def _build_recent_years(year_count: float) -> Constraint:
    return make_year_constraint(timezone.now().year - round(year_count), None)


def _build_past_years(year_count: float) -> Constraint:
    return make_year_constraint(None, timezone.now().year - round(year_count))


# The first rule that matches applies. Each function takes its pattern's groups.
_RULES: dict[str, Callable[..., Constraint]] = {
    rf"(?:between |from )?({DURATION}|{NUMBER}) (?:and|to) ({DURATION})(?<!half hours)": _build_runtime_range,
    rf"(?:{AT_MOST}) ({DURATION}|{BARE_MINUTES})(?: long)?": lambda text: make_runtime_constraint(
        None, _parse_minutes(text)
    ),
    rf"(?:{AT_LEAST}) ({DURATION}|{BARE_MINUTES})(?: long)?": lambda text: make_runtime_constraint(
        _parse_minutes(text), None
    ),
    rf"({DURATION}) (?:plus|or (?:more|longer|over)|minimum)": lambda text: make_runtime_constraint(
        _parse_minutes(text), None
    ),
    rf"(?:about|around|roughly|approximately) ({DURATION})(?: long)?": _build_approximate_runtime,
    # "I have 90 minutes" states the time available.
    rf"({DURATION}) (?:or (?:less|under|shorter|fewer)|max|maximum|tops|at most|to spare)": (
        lambda text: make_runtime_constraint(None, _parse_minutes(text))
    ),
    rf"(?:have|got) (?:only |just )?({DURATION})": lambda text: make_runtime_constraint(None, _parse_minutes(text)),
    rf"({DURATION})(?: long)?": _build_approximate_runtime,
    rf"between ({PERIOD}) and ({PERIOD})": _build_year_range,
    rf"({PERIOD}) (?:to|through|until) ({PERIOD})": _build_year_range,
    rf"(?:(?:no|not|nothing) (?:older than|before)|since) ({PERIOD})": lambda text: make_year_constraint(
        parse_period(text)[0], None
    ),
    rf"(?:pre|before|prior to|(?:older|earlier) than) ({PERIOD})": lambda text: make_year_constraint(
        None, parse_period(text)[0] - 1
    ),
    rf"(?:post|after|(?:newer|later) than) ({PERIOD})": lambda text: make_year_constraint(
        parse_period(text)[1] + 1, None
    ),
    rf"(?:up to|until) ({PERIOD})": lambda text: make_year_constraint(None, parse_period(text)[1]),
    rf"({PERIOD}) (?:plus|onwards?|(?:or|and) (?:later|newer|after|up)|to (?:now|today|present))": (
        lambda text: make_year_constraint(parse_period(text)[0], None)
    ),
    rf"({PERIOD}) (?:or|and) (?:earlier|older|before)": lambda text: make_year_constraint(None, parse_period(text)[1]),
    rf"(?:around|circa) ({PERIOD})": _build_approximate_years,
    rf"({PERIOD})": lambda text: make_year_constraint(*parse_period(text)),
    rf"(?:last|past) ({NUMBER}) (?:years?|yrs)": lambda text: _build_recent_years(_parse_number(text)),
    rf"(?:last|past) ({NUMBER}) decades": lambda text: _build_recent_years(10 * _parse_number(text)),
    rf"(?:{AT_MOST}|(?:no|not|nothing) older than) ({NUMBER}) years(?: old)?": lambda text: _build_recent_years(
        _parse_number(text)
    ),
    rf"(?:{AT_LEAST}|older than) ({NUMBER}) years(?: old)?": lambda text: _build_past_years(_parse_number(text)),
    "(?:last|past) decade": lambda: _build_recent_years(10),
    "(?:last|past) year": lambda: _build_recent_years(1),
    "this year": lambda: _build_recent_years(0),
    "this decade": lambda: _build_recent_years(timezone.now().year % 10),
    "(?:this|21st) century|modern|contemporary": lambda: make_year_constraint(2000, None),
    "(?:last|20th) century": lambda: make_year_constraint(None, 1999),
    "new releases?|brand new|latest|newest|just released|just came out": lambda: _build_recent_years(2),
    "recent(?:ly)?(?: years)?|newish|new(?! (?:york|zealand|orleans|england|jersey|mexico|wave|town|life|job))": (
        lambda: _build_recent_years(5)
    ),
    "old hollywood|golden age(?: hollywood| of hollywood)?|classic hollywood": lambda: make_year_constraint(1927, 1965),
    "vintage|oldies?|old(?: school| fashioned)?(?! (?:m[ae]n|wom[ae]n|people|lady|couple|friends?|house))": (
        lambda: make_year_constraint(None, 1979)
    ),
}
RULES = [(re.compile(f"(?:{pattern}) "), build_constraint) for pattern, build_constraint in _RULES.items()]
# The patterns' literal words, which spelling correction must keep and may produce.
QUANTITY_WORDS = sorted(
    {
        word
        for stem, plural in re.findall(r"([a-z]{3,}?)(s\?)?(?![a-z])", " ".join(_RULES))
        for word in (stem, stem + plural[:1])
    }
)
