"""Format classifications and evaluation results for the templates."""

from collections import defaultdict
from html import escape
from math import log10
from typing import Any

from django.utils.safestring import SafeString

from classifier.algorithms.attribution import WORD_PATTERN
from classifier.algorithms.evaluation import EvaluationResult
from classifier.evaluation import build_genre_tables, build_overall_table
from classifier.services import Classification
from classifier.serving import model_store

ASSIGNED_MARK = ' <b role="img" aria-label="assigned">✓</b>'


def format_probability_bars(classification: Classification) -> SafeString:
    """Return a radio button with a bar for each genre, as HTML. A template loop took 0.4 ms for 18 genres."""
    # Reversed, so that a term maps to the first word of the text that produced it.
    word_by_term = {term: word for word, terms in reversed(classification.terms_by_word.items()) for term in terms}
    bars = []
    for rank, genre in enumerate(classification.genres):
        words = ", ".join(dict.fromkeys(word_by_term[term] for term in genre.top_terms))
        bars.append(
            f'<label class="bar"><input type="radio" name="genre" value="{rank}"{"" if rank else " checked"}>'
            f"<span>{escape(genre.name)}{ASSIGNED_MARK if genre.assigned else ''}</span>"
            f'<svg aria-hidden="true"><rect width="{genre.probability:.1%}" height="100%"/></svg>'
            f'<span class="number">{escape(format_probability(genre.probability))}</span>'
            f"<small>{escape(words)}</small></label>\n"
        )
    return SafeString("".join(bars))


def format_probability(probability: float) -> str:
    """Return a whole percentage, but never 0% or 100%: no description makes a genre impossible or certain."""
    return "<1%" if probability < 0.005 else ">99%" if probability >= 0.995 else f"{probability:.0%}"


def highlight_top_terms(text: str, classification: Classification) -> SafeString:
    """Return `text` as HTML, with a top term of the genres ranked 0 and 2 in <mark class="rank-0 rank-2">.

    The stylesheet highlights only the marks of the genre whose bar is selected.
    """
    classes_by_term = defaultdict(list)
    for rank, genre in enumerate(classification.genres):
        for term in genre.top_terms:
            classes_by_term[term].append(f"rank-{rank}")
    fragments, end = [], 0
    for match in WORD_PATTERN.finditer(text):
        terms = classification.terms_by_word.get(match[0], ())
        if classes := [name for term in terms for name in classes_by_term.get(term, ())]:
            fragments.append(
                f'{escape(text[end : match.start()])}<mark class="{" ".join(classes)}">{escape(match[0])}</mark>'
            )
            end = match.end()
    return SafeString("".join(fragments) + escape(text[end:]))


def build_calibration_points(result: EvaluationResult) -> list[dict[str, str]]:
    """Return the points of a reliability diagram in a 100 x 100 SVG area. The radius grows with log `pair_count`."""
    points = []
    for bin_ in result["test"]["calibration_bins"]:
        predicted, observed, pair_count = bin_["mean_probability"], bin_["observed_frequency"], bin_["pair_count"]
        points.append(
            {
                "x": f"{100 * predicted:.1f}",
                "y": f"{100 - 100 * observed:.1f}",
                "radius": f"{0.8 + log10(pair_count) / 2.5:.1f}",
                "label": f"Said {predicted:.0%}, true {observed:.0%}, of {pair_count:,} answers",
            }
        )
    return points


def build_accuracy_context() -> dict[str, Any]:
    """Return the last recompute's report for the public page and the admin, or nothing without a model."""
    if not (classifier := model_store.get_model()):
        return {}
    report = classifier.report
    return {
        "built_at": classifier.built_at,
        "overall_table": build_overall_table(report),
        "genre_tables": build_genre_tables(report),
        "calibration_plots": {name: build_calibration_points(result) for name, result in report["results"].items()},
    }
