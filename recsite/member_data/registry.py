"""The files that higher layers add to a member's export. Each registers its own in its `AppConfig`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from django.utils.module_loading import import_string

if TYPE_CHECKING:
    from recsite.accounts.models import User

# A header, then the rows.
type ExportTable = list[Sequence[object]]

_builder_paths: dict[str, str] = {}


def register_export_table(file_name: str, dotted_path: str) -> None:
    """`dotted_path` names a function from a member to an `ExportTable`, and is imported on first use."""
    _builder_paths[file_name] = dotted_path


def build_registered_tables(member: User) -> dict[str, ExportTable]:
    return {file_name: import_string(dotted_path)(member) for file_name, dotted_path in _builder_paths.items()}
