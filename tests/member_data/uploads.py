"""Builders for uploaded files, and helpers that import them and query the result."""

import io
import json
import zipfile

import openpyxl
from django.core.files.uploadedfile import SimpleUploadedFile

from recsite.catalog.models import Film
from recsite.catalog.signals import catalog_changed
from recsite.member_data.parser import read_upload
from recsite.member_data.services import confirm_import, create_preview
from recsite.ratings.models import Rating
from recsite.tabular.options import ImportOptions
from tests.support.jobs import run_queued_jobs

LETTERBOXD_HEADER = "Date,Name,Year,Letterboxd URI"
IMDB_HEADER = "Const,Your Rating,Title,Title Type"


def encode_lines(*lines):
    return "".join(f"{line}\n" for line in lines).encode()


def make_ratings_csv(*rows):
    return encode_lines("Title,Year,Rating,Date", *rows)


def make_zip(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data if isinstance(data, bytes) else json.dumps(data, indent=1))
    return content.getvalue()


def make_workbook_of_sheets(rows_by_sheet_name):
    workbook, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in rows_by_sheet_name.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(content)
    return content.getvalue()


def read_zip_texts(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name).decode("utf-8-sig") for name in archive.namelist()}


def preview_upload(member, content, name="upload.csv", **options):
    return create_preview(member, read_upload(content, name, ImportOptions(**options)))


def import_upload(member, content, name="upload.csv", **options):
    history_import = preview_upload(member, content, name, **options)
    confirm_import(history_import)
    return history_import


def post_upload(client, content, name="upload.csv", **options):
    return client.post("/import/", {"file": SimpleUploadedFile(name, content), **options}, follow=True)


def notify_catalog_changed():
    """Send `catalog_changed`, and run the retry job that it enqueues."""
    catalog_changed.send(Film)
    run_queued_jobs()


def get_stars_by_title(member):
    return {rating.film.title: rating.stars for rating in Rating.objects.filter(rater__member=member)}


def get_list_titles(member, kind):
    return {flag.film.title for flag in member.film_flags.filter(kind=kind)}


def get_outcomes(history_import):
    return list(history_import.rows.order_by("id").values_list("outcome", flat=True))
