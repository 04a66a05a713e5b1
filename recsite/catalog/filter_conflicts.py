"""Detects filters that no film can pass, so that an empty list can name its cause."""

from recsite.catalog.filters import FilmFilter


def describe_filter_conflict(film_filter: FilmFilter) -> str:
    """Return a sentence about the first pair of filters that exclude each other, or an empty string."""
    values = film_filter.values
    first_years = [int(values[name]) for name in ("since", "year_from") if name in values]
    last_years = [int(values[name]) for name in ("until", "year_to") if name in values]
    if first_years and last_years and (first_year := max(first_years)) > (last_year := min(last_years)):
        return f"The years are the wrong way round: {first_year} is after {last_year}."
    decade = int(values.get("decade", 0))
    if decade and (max(first_years, default=decade) > decade + 9 or min(last_years, default=decade) < decade):
        return f"None of those years is in the {decade}s."
    if "runtime_max" in values and (shortest := values.get("runtime_min", 0)) > (longest := values["runtime_max"]):
        return f"The runtimes are the wrong way round: {shortest} minutes is more than {longest}."
    if (genres := values.get("genre")) and set(genres) <= set(values.get("without", ())):
        return f"You asked for {' or '.join(genres)}, and also left {'them' if genres[1:] else 'it'} out."
    return ""
