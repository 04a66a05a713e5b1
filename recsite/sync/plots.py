"""Cuts a description out of a Wikipedia article's plain text."""

import re
from typing import NamedTuple

from recsite.catalog.models import Film
from recsite.tabular.values import clean_text

# Wikipedia's own guideline is 400 to 700 words.
MAX_PLOT_LENGTH = 6000
MAX_LEAD_LENGTH = 1000
HEADING = re.compile(r"^(={2,6})([^=\n]+)\1[ \t]*$", re.MULTILINE)
# Preferred first.
PLOT_HEADINGS = (
    re.compile(r"(the )?plots?( (summary|synopsis|outline|overview|introduction|and .+))?"),
    re.compile(r"(film )?(synopsis|summary|story|storyline|premise)"),
)


class Description(NamedTuple):
    text: str
    kind: str


def extract_description(article_text: str) -> Description:
    """Return the plot section with its subsections, or else the lead's first paragraph, which may be empty."""
    headings = list(HEADING.finditer(article_text))
    # Only at the top level: a "Story" under "Production" is about the writing.
    top_headings = [heading for heading in headings if heading[1] == "=="]
    section_ends = [*(heading.start() for heading in top_headings), len(article_text)][1:]
    for pattern in PLOT_HEADINGS:
        for heading, end in zip(top_headings, section_ends, strict=True):
            is_plot = pattern.fullmatch(heading[2].strip().lower())
            if is_plot and (paragraphs := _split_paragraphs(HEADING.sub("", article_text[heading.end() : end]))):
                plot = _truncate_text("\n\n".join(paragraphs), MAX_PLOT_LENGTH)
                return Description(plot, Film.DescriptionKind.WIKIPEDIA_PLOT)
    lead = next(iter(_split_paragraphs(article_text[: headings[0].start() if headings else None])), "")
    return Description(_truncate_text(lead, MAX_LEAD_LENGTH), Film.DescriptionKind.LEAD)


def _split_paragraphs(text: str) -> list[str]:
    return [paragraph for line in text[: 2 * MAX_PLOT_LENGTH].splitlines() if (paragraph := clean_text(line))]


def _truncate_text(text: str, max_length: int) -> str:
    """Django's `Truncator` visits each character in Python, which is too slow for every plot."""
    return text if len(text) <= max_length else f"{text[: max_length - 1].rsplit(maxsplit=1)[0]}…"
