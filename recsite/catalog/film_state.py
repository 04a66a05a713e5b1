"""The upsert rules: how records change a film's values under each `UpdatePolicy`. No database access."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from recsite.catalog.attributes import ATTRIBUTES, ID_FIELDS, Attribute, UpdatePolicy
from recsite.catalog.models import Film
from recsite.catalog.provenance import (
    MEMBER_PROVENANCE,
    STAFF_PROVENANCE,
    encode_provenance,
    get_description_priority,
    get_genre_priority,
    get_source_priority,
)
from recsite.catalog.records import FilmRecord


@dataclass
class FilmState:
    """Everything that an upsert can change about one film. Equality ignores `provenance`."""

    # `status`, `ATTRIBUTE_FIELDS` and the related attributes, by name. A list is a tuple.
    values: dict[str, Any]
    provenance: dict[str, str] = field(default_factory=dict, compare=False)
    # Pairs of `SourceId.kind` and `SourceId.value`.
    source_ids: frozenset[tuple[str, str]] = frozenset()


def apply_records(state: FilmState, records: Iterable[FilmRecord]) -> FilmState:
    """Return a copy of `state` with `records` applied in order."""
    updater = _StateUpdater(FilmState(dict(state.values), dict(state.provenance), state.source_ids))
    for record in records:
        updater.apply_record(record)
    return updater.state


class _StateUpdater:
    def __init__(self, state: FilmState) -> None:
        self.state, self.values, self.provenance = state, state.values, state.provenance
        # The pairs of attribute name and source that have supplied a value so far.
        self._supplied: set[tuple[str, str]] = set()

    def apply_record(self, record: FilmRecord) -> None:
        for attribute, update in _UPDATERS:
            value = record.get_value(attribute)
            if value and self.provenance.get(attribute.name) != STAFF_PROVENANCE:
                update(self, attribute, value, record)
        for kind, source_id in record.ids.items():
            if kind not in ID_FIELDS:
                self.state.source_ids |= {(kind, str(source_id))}
        if record.title and self.values["status"] == Film.Status.PENDING:
            self.values["status"] = Film.Status.LISTED

    def update_by_source_priority(self, attribute: Attribute, value: Any, record: FilmRecord) -> None:
        if self._may_replace(attribute, record):
            self._set_value(attribute, value)
            self.provenance[attribute.name] = encode_provenance(record.priority, record.source)

    def update_series(self, attribute: Attribute, name: str, record: FilmRecord) -> None:
        position, current_position = record.series_position or None, self.values["series_position"]
        is_loss, is_gain = current_position and not position, position and not current_position
        if not is_loss and (self._may_replace(attribute, record) or is_gain):
            self.values.update(series=name, series_position=position)
            self.provenance[attribute.name] = encode_provenance(record.priority, record.source)

    def fill_if_empty(self, attribute: Attribute, value: Any, record: FilmRecord) -> None:
        if not self.values[attribute.name]:
            self._set_value(attribute, value)

    def append_missing_items(self, attribute: Attribute, items: Iterable[str], record: FilmRecord) -> None:
        get_key: Callable[[str], str] = str.casefold if attribute.ignores_case else str
        current_items = self.values[attribute.name]
        current_keys = set(map(get_key, current_items))
        new_items = {key: item for item in items if (key := get_key(item)) not in current_keys}
        capacity = None if attribute.max_items is None else max(0, attribute.max_items - len(current_items))
        self.values[attribute.name] = current_items + tuple(new_items.values())[:capacity]

    def update_description(self, attribute: Attribute, text: str, record: FilmRecord) -> None:
        current_priority = get_description_priority(self.values["description"], self.values["description_kind"])
        new_priority = get_description_priority(text, record.description_kind)
        if self._is_correction(attribute, record) or new_priority > current_priority:
            self.provenance[attribute.name] = encode_provenance(record.priority, record.source)
            self.values.update(
                description=text,
                description_kind=record.description_kind,
                description_source=record.source,
                description_licence=record.license,
            )

    def update_genres(self, attribute: Attribute, genres: Iterable[str], record: FilmRecord) -> None:
        current_priority = get_genre_priority(self.values["genres_from"], has_genres=bool(self.values["genres"]))
        is_correction = record.genres_from == self.values["genres_from"] == Film.GenresFrom.SYNC
        if is_correction or get_genre_priority(record.genres_from) > current_priority:
            self.values.update(genres=tuple(sorted(set(genres))), genres_from=record.genres_from)

    def _set_value(self, attribute: Attribute, value: Any) -> None:
        self.values[attribute.name] = tuple(value[: attribute.max_items]) if attribute.is_list else value

    def _may_replace(self, attribute: Attribute, record: FilmRecord) -> bool:
        return (
            self._is_correction(attribute, record)
            or not self.values[attribute.name]
            or record.priority > get_source_priority(self.provenance.get(attribute.name, MEMBER_PROVENANCE))
        )

    def _is_correction(self, attribute: Attribute, record: FilmRecord) -> bool:
        """Return whether `record` is from the current value's own source, and is that source's first to supply one."""
        key = attribute.name, record.source
        is_first = key not in self._supplied
        self._supplied.add(key)
        provenance = self.provenance.get(attribute.name)
        return is_first and provenance == encode_provenance(record.priority, record.source)


_UPDATER_BY_POLICY: dict[UpdatePolicy, Callable[[_StateUpdater, Attribute, Any, FilmRecord], None]] = {
    UpdatePolicy.SOURCE_PRIORITY: _StateUpdater.update_by_source_priority,
    UpdatePolicy.FILL_EMPTY: _StateUpdater.fill_if_empty,
    UpdatePolicy.UNION: _StateUpdater.append_missing_items,
    UpdatePolicy.DESCRIPTION_PRIORITY: _StateUpdater.update_description,
    UpdatePolicy.GENRE_PRIORITY: _StateUpdater.update_genres,
    UpdatePolicy.SERIES: _StateUpdater.update_series,
}
_UPDATERS = [(attribute, _UPDATER_BY_POLICY[attribute.policy]) for attribute in ATTRIBUTES]
