"""Detects the format of each file in the sources of an import."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from recsite.core.errors import InputError
from recsite.imports.formats import cmu, movielens_100k, movielens_dat, plain, tmdb, wikipedia
from recsite.imports.formats.protocol import CandidateFile, FileSpec, FormatDetector
from recsite.tabular.source_file import SourceFile
from recsite.tabular.sources import Source

# The first match wins, so the generic table comes last.
DETECTORS: list[FormatDetector] = [
    movielens_dat.detect_format,
    movielens_100k.detect_format,
    cmu.detect_format,
    tmdb.detect_format,
    wikipedia.detect_format,
    plain.detect_format,
]
MAX_SOURCE_NAME_LENGTH = 200
# These hold ages, postcodes and addresses, and are never opened.
PERSONAL_DATA_FILE = re.compile(r"users\.dat|u\.user|profile\.csv|user-.*\.json")
# Notices, scripts, and files that are read together with another.
AUXILIARY_FILE = re.compile(
    r"(readme|licen[cs]e|checksums)(\.\w+)?|movie\.metadata\.tsv|u\.(genre|info|occupation)|.*\.(sh|pl|md5)"
)
# MovieLens 100K's train and test splits, which repeat the ratings of `u.data`.
SPLIT_FILE = re.compile(r"u\w\.(base|test)")
# A directory may hold files of any format, but one of these that no detector accepts is corrupt.
KNOWN_DATA_FILE = re.compile(r"(ratings|movies|films|links)\.(csv|dat)|u\.(data|item)|plot_summaries\.txt")
FORMATS_HINT = (
    "It must be a MovieLens, MovieTweetings, Kaggle or Wikipedia file, CMU's plots with their metadata, "
    "or a table whose header names a title column, or a user, a film and a rating."
)


def detect_formats(sources: Sequence[Source], notes: list[str]) -> list[FileSpec]:
    """Return a spec for each data file, and append a message to `notes` for each file of unknown format."""
    # Files that are passed individually are treated as one directory.
    single_file_sources = [source for source in sources if len(source.files) == 1]
    single_files = {source.files[0].name: source.files[0] for source in single_file_sources}
    specs: list[FileSpec] = []
    for source in sources:
        is_single_file = len(source.files) == 1
        if is_single_file:
            source_specs = _detect_in_directory(source.files, single_files, single_file_sources[0].name, notes)
        else:
            source_specs = _detect_in_source(source, notes)
        if not source_specs and not (is_single_file and len(sources) > 1 and _is_skipped(source.files[0])):
            name = source.files[0].path if is_single_file else source.name
            raise InputError(f"{name} holds nothing that can be imported. {FORMATS_HINT}")
        source_specs = [
            replace(spec, source=(spec.source or source.name)[:MAX_SOURCE_NAME_LENGTH]) for spec in source_specs
        ]
        if repeated_names := _get_dataset_names(source_specs) & _get_dataset_names(specs):
            raise InputError(
                f'Two of these are called "{min(repeated_names)}". Import them one at a time, under two names.'
            )
        specs += source_specs
    if not specs:
        raise InputError(f"These files hold nothing that can be imported. {FORMATS_HINT}")
    return specs


def _get_dataset_names(specs: list[FileSpec]) -> set[str]:
    return {spec.source for spec in specs if spec.has_ratings}


def _detect_in_source(source: Source, notes: list[str]) -> list[FileSpec]:
    """Each directory's ratings are a separate data set, because user ids are unique only within a directory."""
    specs_by_directory = {}
    get_directory = attrgetter("path.parent")
    for directory, group in groupby(sorted(source.files, key=get_directory), get_directory):
        files = list(group)
        specs_by_directory[directory] = _detect_in_directory(
            files, {file.name: file for file in files}, directory.name or source.name, notes
        )
    if sum(any(spec.has_ratings for spec in specs) for specs in specs_by_directory.values()) < 2:
        return [spec for specs in specs_by_directory.values() for spec in specs]
    return [
        replace(spec, source=str(source.name / directory))
        for directory, specs in specs_by_directory.items()
        for spec in specs
    ]


def _detect_in_directory(
    files: list[SourceFile], directory_files: dict[str, SourceFile], dataset_name: str, notes: list[str]
) -> list[FileSpec]:
    directory_files = {name: file for name, file in directory_files.items() if not PERSONAL_DATA_FILE.fullmatch(name)}
    specs = []
    for file in files:
        if _is_skipped(file) or (SPLIT_FILE.fullmatch(file.name) and "u.data" in directory_files):
            continue
        candidate = CandidateFile(file, directory_files, dataset_name[:MAX_SOURCE_NAME_LENGTH])
        if spec := next(filter(None, (detect_format(candidate) for detect_format in DETECTORS)), None):
            specs.append(spec)
        elif KNOWN_DATA_FILE.fullmatch(file.name):
            raise InputError(f"{file.path} is empty, damaged or not what its name says. {FORMATS_HINT}")
        else:
            notes.append(f"Not read, because its format is unknown: {file.path}.")
    return specs


def _is_skipped(file: SourceFile) -> bool:
    return bool(PERSONAL_DATA_FILE.fullmatch(file.name) or AUXILIARY_FILE.fullmatch(file.name))
