"""The phrases that name a country or a language."""

from collections.abc import Iterator, Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet

from recommender.moods.parts import Constraint
from recsite.catalog.countries import COMMON_LANGUAGES, COUNTRY_ALIASES
from recsite.catalog.models import Facet

# Each line is a country, its adjectives, and the languages of its own cinema unless those include English.
COUNTRIES = """
    Argentina: Argentine, Argentinian: Spanish; Australia: Australian, Aussie:; Austria: Austrian: German;
    Belgium: Belgian:; Brazil: Brazilian: Portuguese; Canada: Canadian:; Chile: Chilean: Spanish;
    China: Chinese: Mandarin, Cantonese; Colombia: Colombian: Spanish; Cuba: Cuban: Spanish;
    Czech Republic: Czech: Czech; Denmark: Danish: Danish; Egypt: Egyptian: Arabic; Estonia: Estonian: Estonian;
    Finland: Finnish: Finnish; France: French: French; Germany: German: German; Greece: Greek: Greek;
    Hong Kong: HK: Cantonese, Mandarin; Hungary: Hungarian: Hungarian; Iceland: Icelandic: Icelandic; India: Indian:;
    Indonesia: Indonesian: Indonesian; Iran: Iranian: Persian; Ireland: Irish:; Israel: Israeli: Hebrew, Arabic;
    Italy: Italian: Italian; Japan: Japanese: Japanese; Lebanon: Lebanese: Arabic; Mexico: Mexican: Spanish;
    Morocco: Moroccan:; Netherlands: Dutch: Dutch; New Zealand: Kiwi, NZ:; Nigeria: Nigerian, Nollywood:;
    Norway: Norwegian: Norwegian; Pakistan: Pakistani:; Palestine: Palestinian: Arabic; Peru: Peruvian: Spanish;
    Philippines: Filipino:; Poland: Polish: Polish; Portugal: Portuguese: Portuguese; Romania: Romanian: Romanian;
    Russia: Russian: Russian; Senegal: Senegalese:; Serbia: Serbian: Serbian; South Africa: South African:;
    South Korea: Korean, South Korean: Korean; Soviet Union: Soviet:; Spain: Spanish: Spanish; Sweden: Swedish: Swedish;
    Switzerland: Swiss:; Taiwan: Taiwanese:; Thailand: Thai: Thai; Turkey: Turkish: Turkish; Ukraine: Ukrainian:;
    United Kingdom: British, Brit, Scottish, Welsh:; United States: American:; Vietnam: Vietnamese: Vietnamese
"""
PREDECESSORS = {
    "Germany": ["West Germany", "East Germany"],
    "Russia": ["Soviet Union"],
    "Czech Republic": ["Czechoslovakia"],
}
REGIONS = {
    "Scandinavian, Scandi, Nordic, Scandinavia": "Denmark, Finland, Iceland, Norway, Sweden",
    "Asian, Asia": "China, Hong Kong, India, Indonesia, Japan, Philippines, South Korea, Taiwan, Thailand, Vietnam",
    "East Asian": "China, Hong Kong, Japan, South Korea, Taiwan",
    "Latin American, South American, Latin America, South America": (
        "Argentina, Bolivia, Brazil, Chile, Colombia, Cuba, Guatemala, Mexico, Peru, Uruguay, Venezuela"
    ),
    "African": "Algeria, Burkina Faso, Egypt, Kenya, Mali, Morocco, Nigeria, Senegal, South Africa, Tunisia",
    "Middle Eastern": "Egypt, Iran, Iraq, Israel, Jordan, Lebanon, Palestine, Saudi Arabia, Syria, Turkey",
    "Eastern European": "Czech Republic, Czechoslovakia, Hungary, Poland, Romania, Russia, Soviet Union, Ukraine",
    "European, Europe": (
        "Austria, Belgium, Czech Republic, Czechoslovakia, Denmark, Finland, France, Germany, Greece, Hungary, "
        "Iceland, Italy, Netherlands, Norway, Poland, Portugal, Romania, Spain, Sweden, Switzerland, West Germany"
    ),
}
# In a request these are far more often a setting, a pronoun or a bird than a country of production.
AMBIGUOUS_NAMES = {"Vietnam", "Egypt", "Turkey", "America", "U.S.", "SU", "Wales"}
# A co-production that lists one of these first is not what a request for another country's films means.
DOMINANT_COUNTRIES, DOMINANT_LANGUAGE = ("United States", "United Kingdom"), "English"
FOREIGN_PHRASES = "subtitles, subtitled, subs, read subtitles, foreign, foreign language, international, world cinema"


def generate_origin_phrases() -> Iterator[tuple[str, Constraint]]:
    languages = set(COMMON_LANGUAGES)
    # Given `kind = 'language'`, SQLite would scan every language facet for each film.
    other_kinds = set(Facet.Kind) - {Facet.Kind.LANGUAGE}
    has_language = Exists(Facet.objects.filter(film=OuterRef("pk")).exclude(kind__in=other_kinds))
    for entry in COUNTRIES.split(";"):
        [country], adjectives, own_languages = map(split_phrases, entry.split(":"))
        languages.update(own_languages)
        condition = _has_facet(Facet.Kind.COUNTRY, [country, *PREDECESSORS.get(country, [])], DOMINANT_COUNTRIES)
        if own_languages:
            condition &= _has_facet(Facet.Kind.LANGUAGE, own_languages, [DOMINANT_LANGUAGE]) | ~Q(has_language)
        constraint = Constraint("country", f"from {country}", condition=condition)
        for name in (country, *COUNTRY_ALIASES.get(country, [])):
            yield (f"from {name}" if name in AMBIGUOUS_NAMES else name), constraint
        yield from ((adjective, constraint) for adjective in adjectives)
    for phrases, countries in REGIONS.items():
        condition = _has_facet(Facet.Kind.COUNTRY, split_phrases(countries), DOMINANT_COUNTRIES)
        constraint = Constraint("country", split_phrases(phrases)[0], condition=condition)
        yield from ((phrase, constraint) for phrase in split_phrases(phrases))
    yield from _generate_language_phrases(sorted(languages))


def split_phrases(text: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in text.split(",") if phrase.strip()]


def _generate_language_phrases(languages: Sequence[str]) -> Iterator[tuple[str, Constraint]]:
    """A language's bare name comes after the countries' adjectives, which take precedence."""
    constraints = {
        name: Constraint(
            "language", f"in {name}", condition=_has_facet(Facet.Kind.LANGUAGE, [name], [DOMINANT_LANGUAGE])
        )
        for name in languages
    }
    first_languages = Facet.objects.filter(kind=Facet.Kind.LANGUAGE).exclude(Exists(_get_earlier_facets()))
    is_foreign = Q(pk__in=first_languages.exclude(name=DOMINANT_LANGUAGE).values("film"))
    yield from (
        (phrase, Constraint("language", "subtitled", condition=is_foreign)) for phrase in split_phrases(FOREIGN_PHRASES)
    )
    constraints |= {"Farsi": constraints["Persian"], "Chinese": constraints["Mandarin"]}
    for name, constraint in constraints.items():
        yield from ((phrase, constraint) for phrase in (name, f"in {name}", f"{name} language", f"{name} speaking"))
    yield "Bollywood", constraints["Hindi"]


def _has_facet(kind: Facet.Kind, names: Sequence[str], dominant_names: Sequence[str]) -> Q:
    """Select the films that list one of `names`, and list it before any other of `dominant_names`."""
    facets = Facet.objects.filter(kind=kind, name__in=names)
    if other_names := [name for name in dominant_names if name not in names]:
        facets = facets.exclude(Exists(_get_earlier_facets().filter(name__in=other_names)))
    return Q(pk__in=facets.values("film"))


def _get_earlier_facets() -> QuerySet[Facet]:
    return Facet.objects.filter(film=OuterRef("film"), kind=OuterRef("kind"), id__lt=OuterRef("id"))
