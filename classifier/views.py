from typing import Any

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_safe

from classifier import services
from classifier.algorithms.registry import DEFAULT_METHOD, METHODS
from classifier.display import build_accuracy_context, format_probability_bars, highlight_top_terms
from classifier.services import MAX_TEXT_LENGTH, Classification
from recsite.browse.cards import build_cards
from recsite.ratings.queries import get_history

# Model-written, and of no real film.
EXAMPLE_PLOTS = {
    "The dry well": (
        "A retired marshal rides back to the frontier town he once ran, where a cattle baron and his hired guns are "
        "driving the last ranchers off their land."
    ),
    "The lodger upstairs": (
        "After moving into a remote farmhouse, a widow and her daughter hear footsteps in the attic, and learn that "
        "the family who died there never left."
    ),
    "Two weddings": (
        "Two rival wedding planners are booked for the same hotel on the same weekend, and fall in love while trying "
        "to ruin each other's big day."
    ),
    "The signal": (
        "The crew of a mining ship wakes a century late, in orbit around an unknown planet, to find that their robot "
        "pilot has answered an alien signal."
    ),
    "The night shift": (
        "A disgraced detective investigating the murder of a bank guard finds that every clue leads back to her own "
        "partner and a robbery that went wrong."
    ),
}


@require_http_methods(["GET", "HEAD", "POST"])
def classify_plot(request: HttpRequest) -> HttpResponse:
    if not (method := METHODS.get(request.POST.get("method", DEFAULT_METHOD.name))):
        raise BadRequest(f"The methods are {', '.join(METHODS)}.")
    # A browser submits each line break as CRLF, but counts it as one character.
    text = EXAMPLE_PLOTS.get(request.POST.get("example", "")) or request.POST.get("text", "").replace("\r\n", "\n")
    context = {"text": text, "method": method, "methods": METHODS.values(), "examples": EXAMPLE_PLOTS}
    if not (holdout_metrics := services.get_holdout_metrics(method.name)):
        context["notice"] = services.explain_missing_model()
    elif len(text) > MAX_TEXT_LENGTH:
        context["notice"] = f"The text has {len(text):,} characters. Shorten it to {MAX_TEXT_LENGTH:,} or fewer."
    elif request.method == "POST":
        context |= _build_result_context(request, text, services.classify_text(text, method.name, include_nearest=True))
    return render(request, "classifier/classify.html", {"holdout_metrics": holdout_metrics, **context})


@require_safe
def show_accuracy(request: HttpRequest) -> HttpResponse:
    context = build_accuracy_context() or {"notice": services.explain_missing_model()}
    return render(request, "classifier/public_accuracy.html", context)


def _build_result_context(request: HttpRequest, text: str, classification: Classification) -> dict[str, Any]:
    if not classification.genres:
        return {"notice": classification.notice}
    return {
        "assigned_genres": ", ".join(genre.name for genre in classification.genres if genre.assigned),
        "bars": format_probability_bars(classification),
        "highlighted_text": highlight_top_terms(text, classification),
        "cards": build_cards(classification.get_nearest_films(request.user.pk), get_history(request.user)),
    }
