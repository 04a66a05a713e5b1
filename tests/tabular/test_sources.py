"""Opening paths and archives, and the size limits."""

import io

import openpyxl
import pytest
from django.core.management import CommandError

from recsite.core.errors import InputError
from recsite.tabular.limits import Limits
from recsite.tabular.parsers.json import read_json
from recsite.tabular.sources import open_source
from recsite.tabular.tables import find_table
from tests.imports.files import (
    MOVIES_CSV,
    RATINGS_CSV,
    build_zip,
    get_film_titles,
    import_files,
    run_command,
    write_files,
)
from tests.member_data.oversized_uploads import make_workbook

pytestmark = pytest.mark.django_db


def test_a_sparse_workbook_over_the_cell_limit_is_rejected():
    workbook = openpyxl.Workbook()
    workbook.active["XFD5000"] = "title"
    workbook.save(content := io.BytesIO())
    with pytest.raises(InputError, match="cells"), open_source(content.getvalue(), "wide.xlsx") as source:
        find_table(source.files[0], {})


def test_a_workbook_row_over_the_column_limit_is_rejected(tmp_path):
    with pytest.raises(CommandError, match="a row with more than the limit of 16,384 cells"):
        import_files(tmp_path / "club", {"wide.xlsx": make_workbook("<row>" + "<c/>" * 2_000_000 + "</row>")})


@pytest.mark.parametrize("corrupt", [lambda data: data[:-40], lambda data: data[:200] + b"xx" + data[202:]])
def test_a_truncated_or_corrupt_zip_changes_nothing(tmp_path, corrupt):
    archive = corrupt(build_zip({"movies.csv": MOVIES_CSV, "ratings.csv": RATINGS_CSV}))
    with pytest.raises(CommandError, match="is damaged, cut off or locked"):
        run_command("import_data", write_files(tmp_path, {"club.zip": archive}) / "club.zip")
    assert not get_film_titles()


def test_the_error_for_a_missing_path_names_it(tmp_path):
    with pytest.raises(CommandError, match=r"gone\.csv cannot be opened"):
        run_command("import_data", tmp_path / "gone.csv")


def test_archive_entries_are_not_extracted_to_their_paths(tmp_path):
    directory = write_files(tmp_path / "inner", {"club.zip": build_zip({"../movies.csv": MOVIES_CSV})})
    run_command("import_data", directory / "club.zip")
    assert len(get_film_titles()) == 3
    assert not list(tmp_path.rglob("movies.csv"))


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        (Limits(max_unpacked_bytes=50), "MB, unpacked"),
        (Limits(max_file_count=1), "limit of 1 files"),
        (Limits(max_row_count=2), "2 rows"),
    ],
)
def test_a_source_over_a_limit_is_rejected(limits, message):
    archive = build_zip({"a.csv": MOVIES_CSV, "b.csv": MOVIES_CSV})
    with pytest.raises(InputError, match=message), open_source(archive, "club.zip", limits) as source:
        list(find_table(source.files[0], {"title": ["title"]}).iter_rows())


def test_json_over_the_in_memory_limit_is_rejected_before_parsing():
    limits = Limits(max_in_memory_bytes=4)
    with pytest.raises(InputError, match="Save it as CSV"), open_source(b"[{}, {}]", "a.json", limits) as source:
        list(read_json(source.files[0]))
