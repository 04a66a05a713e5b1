"""The options of an import, for operators' data sets and members' histories alike."""

from dataclasses import dataclass, field

from recsite.tabular.dates import DateOrder
from recsite.tabular.values import clean_text

MAX_DATASET_NAME_LENGTH = 200
# The value of `ImportOptions.kind` that leaves out the films without a rating.
NO_LIST = "none"


@dataclass(frozen=True)
class ImportOptions:
    """Overrides for what is otherwise inferred from the files. An empty value means "infer".

    Form fields, command flags and `AmbiguousInputError.option` use the names of these fields.
    """

    # Operators only: the name under which the ratings are stored.
    dataset: str = ""
    # The maximum rating: 5 or 10, or for members one of `written_ratings.SCALES`.
    scale: int | None = None
    dates: DateOrder | None = None
    dry_run: bool = False
    # Members only: the list that a film without a rating is imported into, "watchlist" or "seen".
    kind: str = ""
    # Custom sheets only: maps a role to the name of its column, or to an empty string for no column.
    columns: dict[str, str] = field(default_factory=dict)
    # Custom sheets only: whether to leave the sheet out.
    is_skipped: bool = False

    @property
    def normalized_dataset_name(self) -> str:
        """`dataset`, normalized and truncated as it is stored."""
        return clean_text(self.dataset)[:MAX_DATASET_NAME_LENGTH]
