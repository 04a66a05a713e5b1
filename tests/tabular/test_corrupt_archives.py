"""Single-byte corruption of a ZIP under each compression method, in an upload, a workbook and a backup."""

import io
import json
import zipfile
from pathlib import Path

import pytest
from django.core.management import CommandError

from recsite.member_data.parser import read_upload
from recsite.operations.backup.archive import FORMAT, MANIFEST_ENTRY_NAME, Archive, get_table_entry_name
from recsite.tabular.options import ImportOptions
from tests.member_data.oversized_uploads import FILM_ROW, make_workbook
from tests.member_data.uploads import make_ratings_csv, read_zip_texts

COMPRESSION_METHODS = [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD]
BACKUP_MANIFEST = {"format": FORMAT, "migrations": [], "tables": [["films", ["title"], 1]]}


def read_upload_titles(content):
    return [row.title for row in read_upload(content, "upload.zip", ImportOptions()).rows]


def read_backup_titles(content):
    archive = Archive(io.BytesIO(content), Path("backup.zip"))
    return [title for batch in archive.read_batches(archive.tables[0]) for [title] in batch]


READER_AND_FILES_BY_KIND = {
    "upload": (read_upload_titles, {"critique-é.csv": make_ratings_csv("Heat,1995,4,")}),
    "workbook": (read_upload_titles, read_zip_texts(make_workbook(FILM_ROW))),
    "backup": (
        read_backup_titles,
        {get_table_entry_name("films"): '[["Heat"]]', MANIFEST_ENTRY_NAME: json.dumps(BACKUP_MANIFEST)},
    ),
}


def compress_files(files, method):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.mark.parametrize("method", COMPRESSION_METHODS)
@pytest.mark.parametrize("kind", READER_AND_FILES_BY_KIND)
def test_a_corrupt_byte_gives_a_command_error_or_the_same_data(kind, method):
    read_titles, files = READER_AND_FILES_BY_KIND[kind]
    content = compress_files(files, method)
    assert read_titles(content) == ["Heat"]
    messages = []
    for offset in range(0, len(content), 1 + len(content) // 400):
        corrupted = bytearray(content)
        corrupted[offset] ^= 0xFF
        try:
            assert read_titles(bytes(corrupted)) == ["Heat"]
        except CommandError as error:
            messages.append(str(error))
    assert sum("damaged" in message for message in messages) > len(messages) / 2
