"""The site's English names of countries and languages, so that a filter finds a film whatever its source wrote."""

import re
from functools import cache, lru_cache

from recsite.text.normalization import normalize_text

# Where sources or the Unicode CLDR differ from the name that film catalogs use.
COUNTRY_ALIASES = {
    "United States": ["USA", "U.S.A.", "U.S.", "United States of America", "America"],
    "United Kingdom": ["UK", "U.K.", "Great Britain", "Britain", "England", "Scotland", "Wales"],
    "South Korea": ["Korea", "Republic of Korea", "Korea, Republic of", "Korea, South"],
    "China": ["People's Republic of China"],
    "Hong Kong": ["Hong Kong SAR China", "British Hong Kong"],
    "Czech Republic": ["Czechia"],
    "Denmark": ["Kingdom of Denmark"],
    "Iran": ["Iran, Islamic Republic of"],
    "Ireland": ["Republic of Ireland"],
    "Netherlands": ["Kingdom of the Netherlands", "The Netherlands", "Holland"],
    "Palestine": ["Palestinian Territories", "State of Palestine"],
    "Russia": ["Russian Federation"],
    "Soviet Union": ["USSR", "SU"],
    "Turkey": ["Türkiye"],
}
LANGUAGE_ALIASES = {
    "Bengali": ["Bangla"],
    "Cantonese": ["cn", "Yue Chinese"],  # TMDB's own code
    "English": ["American English", "British English", "Australian English"],
    "Mandarin": ["Chinese", "Mandarin Chinese", "Standard Chinese", "Putonghua"],
    "Persian": ["Farsi"],
    "Portuguese": ["Brazilian Portuguese"],
}
# The options of the filter forms. A filter accepts any other name too.
COMMON_COUNTRIES = (
    *("Argentina", "Australia", "Belgium", "Brazil", "Canada", "China", "Denmark", "Finland", "France", "Germany"),
    *("Hong Kong", "India", "Iran", "Ireland", "Italy", "Japan", "Mexico", "New Zealand", "Norway", "Poland", "Russia"),
    *("South Korea", "Soviet Union", "Spain", "Sweden", "Taiwan", "Thailand", "United Kingdom", "United States"),
)
COMMON_LANGUAGES = (
    *("Arabic", "Cantonese", "Danish", "English", "French", "German", "Hindi", "Italian", "Japanese", "Korean"),
    *("Mandarin", "Norwegian", "Persian", "Polish", "Portuguese", "Russian", "Spanish", "Swedish", "Tamil", "Telugu"),
)


@lru_cache(maxsize=4096)
def normalize_country(text: str) -> str:
    """Map an English name or a two-letter ISO 3166 code to the site's name. An unknown name is kept."""
    return _get_country_names().get(normalize_text(text), text.strip())


@lru_cache(maxsize=4096)
def normalize_language(text: str) -> str:
    """Map an English name or an ISO 639 code to the site's name. An unknown name is kept."""
    name = text.strip()
    return _get_language_names().get(re.sub(" language$", "", normalize_text(name)), name)


@cache
def _get_country_names() -> dict[str, str]:
    from babel import Locale  # Slow to import, and every command imports this module.

    return _index_names(dict(Locale("en").territories), COUNTRY_ALIASES)


@cache
def _get_language_names() -> dict[str, str]:
    from babel import Locale

    return _index_names(dict(Locale("en").languages), LANGUAGE_ALIASES)


def _index_names(names_by_code: dict[str, str], aliases: dict[str, list[str]]) -> dict[str, str]:
    """Return the site's names by the normalized form of each code, name and alias."""
    preferred = {normalize_text(alias): name for name in aliases for alias in (name, *aliases[name])}
    names: dict[str, str] = {}
    for code, cldr_name in names_by_code.items():
        name = cldr_name.replace(" & ", " and ")
        site_name = preferred.get(normalize_text(name), name)
        names |= {normalize_text(code): site_name, normalize_text(name): site_name}
    return names | preferred
