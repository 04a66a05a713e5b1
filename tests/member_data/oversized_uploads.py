"""Uploads that are small as files and huge once parsed, each with a substring of the expected error."""

import gzip
import io
import json
import tarfile
import zipfile

import openpyxl

from tests.member_data.uploads import make_zip

NAMESPACE = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
STRINGS_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
HEADER_ROW = '<row><c t="str"><v>Title</v></c><c t="str"><v>Rating</v></c></row>'
FILM_ROW = '<row><c t="str"><v>Heat</v></c><c><v>4</v></c></row>'
TRAKT_ITEM = {"rated_at": "2020-01-01", "rating": 8, "movie": {"title": "Heat", "year": 1995}}


def make_workbook(rows="", shared_strings="", styles="", doctype=""):
    """Return a workbook whose parts hold this XML."""
    openpyxl.Workbook().save(content := io.BytesIO())
    with zipfile.ZipFile(content) as template:
        parts = {name: template.read(name).decode() for name in template.namelist()}
    sheet = f"{doctype}<worksheet {NAMESPACE}><sheetData>{HEADER_ROW}{rows}</sheetData></worksheet>"
    override = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{STRINGS_TYPE}"/>'
    parts |= {
        "xl/worksheets/sheet1.xml": sheet,
        "xl/sharedStrings.xml": f"<sst {NAMESPACE}>{shared_strings}</sst>",
        "xl/styles.xml": parts["xl/styles.xml"].replace("</cellXfs>", f"{styles}</cellXfs>"),
        "[Content_Types].xml": parts["[Content_Types].xml"].replace("</Types>", f"{override}</Types>"),
    }
    return make_zip({name: part.encode() for name, part in parts.items()})


def make_text_zip(text, file_count=1, name="ratings-{}.txt"):
    return make_zip({name.format(index): text.encode() for index in range(file_count)})


def make_tar(name, entry_type, entry_count=1):
    tar_info = tarfile.TarInfo(name)
    tar_info.type = entry_type
    return gzip.compress(tar_info.tobuf() * entry_count + bytes(1024), 1)


def make_sparse_json():
    return json.dumps([dict.fromkeys(["title", *map(str, range(499))], "a"), *[{}] * 3000])


OVERSIZED_UPLOADS = {
    "empty JSON objects": (lambda: make_text_zip("[" + "{}," * 4_000_000 + "{}]"), "2,500,000 cells"),
    "JSON rows": (lambda: make_text_zip('{"title":"a"}\n' * 1_000_000), "100,000 rows"),
    "JSON values in one item": (lambda: make_text_zip('{"films":[' + "{}," * 1_200_000 + "{}]}"), "500,000 values"),
    "one JSON string": (lambda: make_text_zip('{"title":"🎬' + "a" * 30_000_000 + '"}'), "limit of 8 MB"),
    "a long JSON cell": (lambda: make_text_zip('{"title":"' + "a" * 200_000 + '"}'), "131,072 characters"),
    "nested JSON": (lambda: make_text_zip('{"title":' + "[" * 400_000 + "]" * 400_000 + "}"), "nested too deeply"),
    "sparse JSON files": (lambda: make_text_zip(make_sparse_json(), 30), "2,500,000 cells"),
    "Trakt files": (
        lambda: make_text_zip(json.dumps([TRAKT_ITEM] * 500), 300, "ratings-movies-{}.json"),
        "100,000 rows",
    ),
    "Trakt items": (lambda: make_text_zip(json.dumps([TRAKT_ITEM, *[{}] * 1_000_000])), "500,000 lines"),
    "cells in one workbook row": (lambda: make_workbook("<row>" + "<c/>" * 2_000_000 + "</row>"), "16,384 cells"),
    "millions of cells in one row": (lambda: make_workbook("<row>" + "<c/>" * 7_000_000 + "</row>"), "2,500,000 cells"),
    "workbook cells": (lambda: make_workbook(("<row>" + "<c/>" * 1000 + "</row>") * 7000), "2,500,000 cells"),
    "workbook rows": (lambda: make_workbook(FILM_ROW * 400_000), "100,000 rows"),
    "omitted workbook cells": (lambda: make_workbook('<row><c r="XFD1"><v>1</v></c></row>' * 400), "2,500,000 cells"),
    "a workbook row number": (lambda: make_workbook('<row r="999999999"/>'), "1,048,576 rows"),
    "one shared string": (lambda: make_workbook(shared_strings=f"<si><t>{'a' * 30_000_000}</t></si>"), "131,072"),
    "shared strings": (lambda: make_workbook(shared_strings="<si/>" * 2_000_000), "shared strings"),
    "uses of a shared string": (
        lambda: make_workbook('<row><c t="s"><v>0</v></c></row>' * 50_000, f"<si><t>{'a' * 100_000} </t></si>"),
        "bytes in the files",
    ),
    "workbook styles": (lambda: make_workbook(styles="<xf/>" * 2_000_000), "formatting elements"),
    "nested XML": (lambda: make_workbook("<a>" * 2_000_000), "damaged workbook"),
    "XML entities": (lambda: make_workbook(doctype='<!DOCTYPE a [<!ENTITY b "c">]>'), "damaged workbook"),
    "workbooks": (
        lambda: make_zip(dict.fromkeys([f"{index}.xlsx" for index in range(30)], make_workbook(FILM_ROW * 20_000))),
        "100,000 rows",
    ),
    "a wide CSV header": (lambda: make_text_zip("Title,Rating" + ",a" * 500_000), "16,384 cells"),
    "a wide CSV row": (lambda: make_text_zip("Title,Rating\nHeat,4" + ",a" * 500_000), "16,384 cells"),
    "CSV cells": (lambda: make_text_zip("Title,Rating\n" + ("ab," * 10_000 + "\n") * 2000), "2,500,000 cells"),
    "CSV rows": (lambda: make_text_zip("Title,Rating\n" + "Heat,4\n" * 100_001), "100,000 rows"),
    "CSV lines": (lambda: make_text_zip("Title,Rating\n" + "\n" * 60_000_000), "500,000 lines"),
    "CSV files": (lambda: make_text_zip("Title,Rating\n" + "Heat,4\n" * 10_000, 30), "100,000 rows"),
    "long CSV cells": (lambda: make_text_zip("Title,Rating\n" + f"{'é' * 100_000},4\n" * 300), "16,000,000 characters"),
    "a long CSV line": (lambda: make_text_zip("Title,Rating\n🎬" + "a" * 60_000_000), "1,048,576 characters"),
    "bytes in several files": (lambda: make_text_zip("a" * 8_000_000, 9), "bytes in the files"),
    "ZIP directories": (lambda: make_text_zip("", 20_000, "{}/"), "2,000 files"),
    "tar directories": (lambda: make_tar("directory", tarfile.DIRTYPE, 100_000), "2,000 files"),
    "a long tar header": (lambda: make_tar("a" * 50_000_000, tarfile.REGTYPE), "header is over 1 MB"),
}
