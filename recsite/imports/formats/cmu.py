"""The CMU Movie Summary Corpus: Freebase's metadata and Wikipedia's plots, joined on the page id."""

import html
import json
import re
from functools import partial

from recsite.catalog.provenance import SourcePriority
from recsite.catalog.records import FilmRecord, build_film_record
from recsite.core.errors import InputError, RowError
from recsite.imports.formats.licenses import CMU
from recsite.imports.formats.protocol import CandidateFile, FileSpec
from recsite.tabular.source_file import SourceFile
from recsite.tabular.tables import Row, build_headerless_table
from recsite.tabular.values import clean_text, parse_year

METADATA_LINE = re.compile(r"\d+\t/m/\w+\t([^\t]*\t){4}\"?\{.*")
PLOT_LINE = re.compile(r"\d+\t[^\t]{40,}\s*")
METADATA_COLUMNS = ["page", "freebase", "title", "released", "revenue", "runtime", "languages", "countries", "genres"]
WIKI_MARKUP = re.compile(
    r"\{\{[^{}]*\}\}|\{\{\w*|\}\}|\[\[(?:Image|File):(?:[^|]{0,200}\|){1,4}|\[\[(?:[^][|]{0,200}\|)?|\]\]"
    r"|<ref[^<>]*(?:>[^<>]*</ref>|>|$)|</?\w+ ?/?>|'{2,}|https?://\S+"
)


def detect_format(candidate: CandidateFile) -> FileSpec | None:
    if not _matches_first_lines(candidate, PLOT_LINE) or candidate.table:
        return None
    metadata_files = [
        sibling.file for sibling in candidate.list_siblings() if _matches_first_lines(sibling, METADATA_LINE)
    ]
    if not metadata_files:
        raise InputError(f"{candidate.file.path} holds plots without titles. Import it with its movie.metadata.tsv.")
    table = build_headerless_table(candidate.file, "\t", ["page", "plot"])
    return FileSpec(
        "CMU plot summaries",
        table,
        partial(_parse_row, metadata_by_page=_read_metadata(metadata_files[0])),
        SourcePriority.LIST,
        CMU,
    )


def _matches_first_lines(candidate: CandidateFile, pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.fullmatch, candidate.first_lines))


def _read_metadata(metadata: SourceFile) -> dict[str, Row]:
    return {row.get("page"): row for row in build_headerless_table(metadata, "\t", METADATA_COLUMNS).iter_rows()}


def _unquote_cell(cell: str) -> str:
    """Undo the quoting that a spreadsheet adds. The published files have none, and a plot may open with a quotation."""
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*+"', cell) else cell


def _parse_row(row: Row, metadata_by_page: dict[str, Row]) -> FilmRecord:
    if not (film := metadata_by_page.get(row.get("page"))):
        raise RowError("the metadata has no film with this page id")
    try:
        genre_labels = list(json.loads(_unquote_cell(film.get("genres")) or "{}").values())
    except (ValueError, AttributeError) as error:
        raise RowError(f"the genres on line {film.line} of the metadata cannot be read") from error
    record = build_film_record(
        {"cmu": row.get("page")},
        film.get("title"),
        parse_year(film.get("released")),
        map(clean_text, map(str, genre_labels)),
    )
    text = clean_text(WIKI_MARKUP.sub("", html.unescape(_unquote_cell(row.get("plot")))))
    record.description = re.sub(r" ([,.;:])", r"\1", text)
    return record
