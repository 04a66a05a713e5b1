import io
import json
import random
import re
import sys
import tarfile
from pathlib import Path

import pytest

from recsite.core.errors import InputError
from recsite.member_data.parser import read_upload
from recsite.tabular import dates
from recsite.tabular.options import ImportOptions
from tests.member_data.oversized_uploads import FILM_ROW, OVERSIZED_UPLOADS, TRAKT_ITEM, make_text_zip, make_workbook
from tests.member_data.uploads import encode_lines, make_ratings_csv, make_zip


def read_rows(content):
    return read_upload(content, "upload", ImportOptions()).rows


def get_peak_megabytes():
    return int(re.search(r"VmHWM:\s+(\d+) kB", Path("/proc/self/status").read_text())[1]) / 1024


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("name", OVERSIZED_UPLOADS)
def test_an_oversized_upload_is_rejected_in_bounded_memory(name):
    make_upload, message = OVERSIZED_UPLOADS[name]
    content = make_upload()
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak; tracemalloc would be ten times slower
    initial_peak = get_peak_megabytes()
    with pytest.raises(InputError, match=message):
        read_rows(content)
    assert get_peak_megabytes() - initial_peak < 130


def test_a_huge_date_rejects_its_row_without_being_parsed(monkeypatch):
    monkeypatch.delattr(dates.parser, "parse")
    invalid_row, valid_row = read_rows(make_ratings_csv(f"Heat,1995,4,{'1 ' * 60_000}", "Jaws,1975,4,1425211200"))
    assert (invalid_row.outcome, valid_row.timestamp) == ("refused", 1425211200)
    assert "cannot be read" in invalid_row.message


def test_an_upload_at_the_row_limit_is_read():
    assert len(read_rows(make_ratings_csv(*["Heat,1995,4,"] * 100_000))) == 100_000


def test_a_long_cell_in_an_unused_column_is_accepted():
    [row] = read_rows(encode_lines("Title,Rating,Essay", f"Heat,4,{'word ' * 20_000}"))
    assert row.stars == 4


def test_shows_do_not_count_towards_the_row_limit():
    items = [TRAKT_ITEM, *[{"episode": {}}] * 110_000]
    assert len(read_rows(make_text_zip(json.dumps(items)))) == 1


def test_empty_formatted_rows_do_not_count_towards_the_row_limit():
    assert len(read_rows(make_workbook(FILM_ROW + '<row><c s="0"/></row>' * 101_000))) == 1


@pytest.mark.parametrize("wrapper", ["{}", '{{"films": {}}}'])
def test_json_longer_than_the_buffer_is_read_whole(wrapper):
    rng = random.Random(0)
    films = [{"title": f"Film {index}", "rating": 4, "essay": "é" * rng.randrange(2000)} for index in range(1000)]
    rows = read_rows(wrapper.format(json.dumps(films, indent=1, ensure_ascii=False)).encode())
    assert [row.title for row in rows] == [film["title"] for film in films]
    assert rows[-1].line == (4997 if wrapper == "{}" else 1000)


def test_a_syntax_error_beyond_the_buffer_is_reported_with_its_line():
    with pytest.raises(InputError, match="line 30001: this is not valid JSON"):
        read_rows(encode_lines(*['{"title": "Heat"}'] * 30_000, "{title}", '{"title": "Jaws"}'))


@pytest.mark.parametrize("compression", ["", "gz", "xz"])
def test_each_file_of_a_tar_archive_is_read(compression):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, data in {"b.csv": make_ratings_csv("Jaws,1975,3,"), "a.xlsx": make_workbook(FILM_ROW)}.items():
            tar_info = tarfile.TarInfo(name)
            tar_info.size = len(data)
            archive.addfile(tar_info, io.BytesIO(data))
    assert [row.title for row in read_rows(content.getvalue())] == ["Heat", "Jaws"]


def test_a_workbook_in_a_zip_is_read():
    assert len(read_rows(make_zip({"films.xlsx": make_workbook(FILM_ROW * 3)}))) == 3
