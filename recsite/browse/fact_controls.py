"""The controls for runtime, country, language and tag, which the browse, search and recommendation forms share."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from recsite.catalog.countries import COMMON_COUNTRIES, COMMON_LANGUAGES
from recsite.catalog.filters import FilmFilter
from recsite.catalog.tags import TAGS

COMMON_RUNTIME_LIMITS = (80, 90, 100, 120, 150)
CONTROLS: dict[str, tuple[str, Iterable[Any], str]] = {
    "runtime_max": ("Runtime", COMMON_RUNTIME_LIMITS, "Up to {} min"),
    "country": ("Country", COMMON_COUNTRIES, "{}"),
    "language": ("Language", COMMON_LANGUAGES, "{}"),
    "tag": ("Tag", TAGS, "{}"),
}


class SelectControl(NamedTuple):
    name: str
    label: str
    options: list[tuple[Any, str]]
    selected: Any


def build_fact_controls(film_filter: FilmFilter, other_controls: Collection[str]) -> dict[str, Any]:
    """Return the context of `browse/fact_controls.html`, for a form that also has controls for `other_controls`.

    Every filter that no control can show is resubmitted as a hidden input.
    """
    controls = []
    for name, (label, common_values, text_format) in CONTROLS.items():
        value = film_filter.values.get(name, ())
        selected = value if isinstance(value, tuple) else (value,)
        if len(selected) < 2:
            options = [(option, text_format.format(option)) for option in sorted({*common_values, *selected})]
            controls.append(SelectControl(name, label, options, selected[0] if selected else None))
    shown_names = [*other_controls, *(control.name for control in controls)]
    return {
        "fact_controls": controls,
        "hidden_inputs": film_filter.get_query_pairs(exclude=shown_names),
    }
