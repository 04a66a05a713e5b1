"""Builders for Wikidata's JSON, in the shape of `wbgetentities`."""

ENTITY_URI = "http://www.wikidata.org/entity/"
FILM_CLASS = 11424
MINUTES = 7727


def make_snak(value):
    return {"snaktype": "value", "datavalue": {"value": value}}


def make_claim(value, rank="normal", **qualifiers):
    claim = {"mainsnak": make_snak(value), "rank": rank}
    return claim | {"qualifiers": {name: [make_snak(value)] for name, value in qualifiers.items()}}


def make_item(item_id):
    return {"entity-type": "item", "id": f"Q{item_id}"}


def make_date(year, precision=9):
    return {"time": f"+{year}-00-00T00:00:00Z", "precision": precision}


def make_quantity(amount, unit_id=MINUTES):
    return {"amount": f"+{amount}", "unit": f"{ENTITY_URI}Q{unit_id}" if unit_id else "1"}


def make_labels(text, language="en"):
    return {language: {"language": language, "value": text}}


def make_entity(title="Salt", article_title=None, classes=(FILM_CLASS,), **claims):
    return {
        "labels": make_labels(title),
        "aliases": {},
        "sitelinks": {"enwiki": {"site": "enwiki", "title": article_title or title}},
        "claims": {"P31": [make_claim(make_item(class_id)) for class_id in classes], **claims},
    }
