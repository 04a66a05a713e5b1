"""Every declared attribute is imported, merged, editable and fingerprinted, with no code of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from django.db import models

import recsite
from recsite.catalog.attributes import (
    ATTRIBUTE_FIELDS,
    ATTRIBUTES,
    DERIVED_FIELDS,
    get_attribute_value,
)
from recsite.catalog.fields import StringListFormField
from recsite.catalog.merge import merge_films
from recsite.catalog.models import Facet, Film, Genre
from recsite.catalog.provenance import STAFF_PROVENANCE
from recsite.engines.fingerprints import compute_catalog_digest
from tests.catalog.admin_forms import submit_film_form
from tests.imports.files import import_files
from tests.support.factories import make_film

pytestmark = pytest.mark.django_db
for_each_attribute = pytest.mark.parametrize("attribute", ATTRIBUTES, ids=lambda attribute: attribute.name)

# Only for the attributes whose cell parser rejects the generic example.
EXAMPLE_CELLS = {
    "imdb_id": "tt0113277",
    "poster_url": "https://example.org/heat.jpg",
    "wikidata_id": "Q12",
    "letterboxd_slug": "heat",
    "year": "1999",
    "tags": "heist",
}
NEW_DECLARATIONS = """
    added_number = declare(
        models.PositiveSmallIntegerField(null=True, blank=True), Attribute(aliases=["reels"], parse_cell=parse_id)
    )
    added_list = declare(
        StringListField(default=list, blank=True), Attribute(aliases=["regions"], parse_cell=parse_names)
    )
    added_id = declare(models.CharField(max_length=12, blank=True), _describe_id("added", ["addedId"], str))
"""


def get_example_cell(attribute):
    is_number = not attribute.is_list and isinstance(Film._meta.get_field(attribute.name), models.IntegerField)
    return EXAMPLE_CELLS.get(attribute.name, "7" if is_number else "Western")


def has_example_value(film, attribute):
    value = get_attribute_value(Film.objects.get(pk=film.pk), attribute)
    return get_example_cell(attribute) in (value if attribute.is_list else [str(value)])


def import_example(attribute, directory):
    """Import one film that has the example value of `attribute`, and return the command's output."""
    cells = {"filmId": "1", "title": "Heat", attribute.aliases[0]: get_example_cell(attribute)}
    return import_files(directory / "films", {"films.csv": f"{','.join(cells)}\n{','.join(cells.values())}\n"})


def build_form_data(attribute):
    cell = get_example_cell(attribute)
    if attribute.name == "genres":
        return {"genres": [Genre.objects.get(name=cell).pk]}
    if (table := attribute.related_table) and table.model is not Facet:
        prefix = table.model._meta.get_field("film").remote_field.get_accessor_name()
        return {f"{prefix}-0-{name}": value for name, value in {table.value_field: cell, **table.filters}.items()}
    return {attribute.name: cell}


def test_every_field_of_film_is_either_declared_or_derived():
    field_names = [field.name for field in (*Film._meta.concrete_fields, *Film._meta.many_to_many)]
    assert sorted(set(field_names)) == sorted([*ATTRIBUTE_FIELDS, "genres", *DERIVED_FIELDS])


@for_each_attribute
def test_attribute_is_imported_idempotently(attribute, tmp_path):
    import_example(attribute, tmp_path)
    assert has_example_value(Film.objects.get(), attribute)
    assert "0 new, 0 updated, 1 unchanged" in import_example(attribute, tmp_path)


@for_each_attribute
def test_attribute_is_merged_into_a_film_that_lacks_it(attribute, tmp_path):
    import_example(attribute, tmp_path)
    merged, kept = Film.objects.get(), make_film("", None)
    assert not has_example_value(kept, attribute)
    merge_films(kept.pk, merged.pk)
    assert has_example_value(kept, attribute)


@for_each_attribute
def test_attribute_is_editable_and_the_edit_is_recorded(attribute, staff_client):
    film = make_film()
    assert submit_film_form(staff_client, film, **build_form_data(attribute)).status_code == 302
    assert has_example_value(film, attribute)
    assert Film.objects.get().provenance[attribute.name] == STAFF_PROVENANCE


@for_each_attribute
def test_attribute_is_fingerprinted(attribute, tmp_path):
    import_example(attribute, tmp_path)
    digest = compute_catalog_digest()
    if attribute.related_table:
        attribute.related_table.get_queryset().delete()
    else:
        Film.objects.update(**{attribute.name: Film._meta.get_field(attribute.name).get_default()})
    assert compute_catalog_digest() != digest


@pytest.mark.slow
def test_a_declaration_alone_adds_an_attribute(tmp_path):
    """Runs the tests above on a copy of the project that has three more declarations."""
    root, copy = Path(recsite.__file__).parent.parent, tmp_path / "project"
    for name in ("recsite", "recommender", "search", "classifier", "templates", "tests"):
        shutil.copytree(root / name, copy / name)
    shutil.copy(root / "pyproject.toml", copy)
    module = copy / "recsite/catalog/attributes.py"
    module.write_text(module.read_text().replace("\n    class Meta:", f"{NEW_DECLARATIONS}\n    class Meta:"))
    # The nested run uses its own SQLite database, whichever database this run uses.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "TEST_"))}
    command = [sys.executable, "-m", "pytest", "--no-migrations", "tests/catalog/test_attributes.py", "-k", "added_"]
    result = subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)
    assert (result.returncode, "12 passed" in result.stdout) == (0, True), result.stdout


def test_a_list_is_edited_as_one_item_per_line():
    field = StringListFormField(required=False)
    assert field.prepare_value(["France", "Italy"]) == "France\nItaly"
    assert (field.clean(" France\r\n\r\nItaly\r\nFrance"), field.clean("")) == (["France", "Italy"], [])
    assert not field.has_changed(["France", "Italy"], "France\r\nItaly")
    assert not field.has_changed([], "")
