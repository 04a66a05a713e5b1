"""The tagger's holdout report, for `evaluate classifier`."""

import numpy as np

from classifier.algorithms.data import assign_folds
from classifier.algorithms.evaluation import EVALUATION_FOLD_COUNT
from classifier.algorithms.tagger import Evidence, Tagger
from classifier.dataset import Dataset
from classifier.tags.dataset import MIN_TAGGED_FILMS, load_tag_dataset
from classifier.tags.training import MIN_SHOWN_PROBABILITY
from recsite.arrays.types import Floats, Mask
from recsite.catalog.tags import TAGS
from recsite.core.progress import Progress
from recsite.engines.reports import Cell, ReportTable

EVIDENCE_LABELS = {
    Evidence.METADATA: "genres and year",
    Evidence.DESCRIPTION: "and description",
    Evidence.TAGS: "and other tags",
}
METRIC_COLUMNS = ["AUC", "Average precision", "Precision", "Recall"]


def evaluate_tagger(dataset: Dataset, progress: Progress) -> list[ReportTable]:
    progress.start_step("Testing tags on held-out films")
    tag_dataset = load_tag_dataset(dataset)
    if not len(rows := tag_dataset.select_training_rows()):
        progress.add_note(f"Tags are not learnt: it takes {MIN_TAGGED_FILMS} films with tags and a description.")
        return []
    is_holdout = assign_folds([dataset.texts[row] for row in tag_dataset.text_rows[rows]], EVALUATION_FOLD_COUNT)[0]
    if is_holdout.all():
        progress.add_note("Tags cannot be tested: the films with tags all have the same description.")
        return []
    tagger, test = Tagger(tag_dataset.build_inputs(rows[~is_holdout])), tag_dataset.build_inputs(rows[is_holdout])
    probabilities = {evidence: tagger.predict_tags(test, evidence) for evidence in Evidence}
    overall_rows = [
        [label, len(test.labels), *_compute_metrics(probabilities[evidence], test.labels)]
        for evidence, label in EVIDENCE_LABELS.items()
    ]
    tag_rows = [
        [tag, int(labels.sum()), *_compute_metrics(probabilities[Evidence.DESCRIPTION][:, [column]], labels[:, None])]
        for column, (tag, labels) in enumerate(zip(TAGS, test.labels.T, strict=True))
        if labels.any()
    ]
    note = (
        "AUC and average precision are means over the tags. Precision and recall are those of the predictions with a "
        f"probability of {MIN_SHOWN_PROBABILITY:.0%} or more, which a film's page shows."
    )
    return [
        ReportTable("Tags on held-out films", ["Predicted from", "Films", *METRIC_COLUMNS], overall_rows, note),
        ReportTable("Each tag, from genres, year and description", ["Tag", "Films", *METRIC_COLUMNS], tag_rows),
    ]


def _compute_metrics(probabilities: Floats, labels: Mask) -> list[Cell]:
    """Return METRIC_COLUMNS for arrays of shape (films, tags), with None where a metric is undefined."""
    from sklearn.metrics import average_precision_score, roc_auc_score  # slow to import

    columns = np.flatnonzero(labels.any(axis=0) & ~labels.all(axis=0))
    ranking_metrics = [
        float(np.mean([metric(labels[:, column], probabilities[:, column]) for column in columns]))
        if len(columns)
        else None
        for metric in (roc_auc_score, average_precision_score)
    ]
    is_shown = probabilities >= MIN_SHOWN_PROBABILITY
    return [
        *ranking_metrics,
        float(labels[is_shown].mean()) if is_shown.any() else None,
        float(is_shown[labels].mean()),
    ]
