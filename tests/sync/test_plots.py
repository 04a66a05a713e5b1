import pytest

from recsite.sync.plots import MAX_PLOT_LENGTH, extract_description


@pytest.mark.parametrize("heading", ["Plot", "Plot summary", "Synopsis", "Premise", "Story", "Plot and themes"])
def test_the_plot_is_cut_at_its_heading(heading):
    article = f"Lead.\n\n\n== {heading} ==\nOne.\nTwo.\n\n\n== Cast ==\nNames."
    assert extract_description(article) == ("One.\n\nTwo.", "wiki")


def test_the_plot_includes_its_subsections_without_their_headings():
    article = "Lead.\n== Premise ==\nShort.\n== Plot ==\n\n=== Part one ===\nOne.\n=== Part two ===\nTwo.\n== Cast ==\n"
    assert extract_description(article).text == "One.\n\nTwo."


@pytest.mark.parametrize("body", ["", "== Plot ==\n\n== Cast ==\nNames.", "== Production ==\n=== Story ===\nDrafts."])
def test_an_article_without_a_plot_gives_its_first_paragraph(body):
    assert extract_description(f"Lead.\nMore.\n{body}") == ("Lead.", "lead")


def test_a_very_long_plot_is_truncated_at_a_word():
    text = extract_description("== Plot ==\n" + "word " * 100_000).text
    assert text.endswith("word…")
    assert MAX_PLOT_LENGTH - 10 < len(text) <= MAX_PLOT_LENGTH
