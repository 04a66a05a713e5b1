from html import unescape
from xml.etree import ElementTree

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from recsite.diary.text import ELEMENT_NAMES, MAX_REVIEW_LENGTH, clean_review, clean_tags, render_review

FRAGMENTS = ["<i>", "</i>", "<B>", "</blockquote>", "<blockquote>", "</p>", "<br/>", "\n", "\n\n", "<", ">", "&", " "]
FRAGMENTS += ["</div>", "<i onclick=x>", "<!--", "<script>", "word"]


@pytest.mark.parametrize(
    ("review", "expected_html"),
    [
        ("One\ntwo\n\n\nThree", "<p>One<br>two</p><p>Three</p>"),
        ("<I>So</I> <b>good", "<p><i>So</i> <b>good</b></p>"),
        ("<i>One\n\ntwo</i>", "<p><i>One</i></p><p><i>two</i></p>"),
        ("Said:\n<blockquote>Hi</blockquote>\nBye", "<p>Said:</p><blockquote><p>Hi</p></blockquote><p>Bye</p>"),
        ("<p>One</p>\n<p>Two</p>", "<p>One</p><p>Two</p>"),
        ("I <3 it &amp; more", "<p>I &lt;3 it &amp;amp; more</p>"),
        ("<script>alert(1)</script>", "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>"),
        ("<b onclick=x>Hi", "<p>&lt;b onclick=x&gt;Hi</p>"),
    ],
)
def test_a_review_keeps_paragraphs_emphasis_and_quotations_and_the_rest_stays_text(review, expected_html):
    assert render_review(review) == expected_html


@given(st.lists(st.sampled_from(FRAGMENTS)))
def test_any_review_renders_as_balanced_allowed_elements_and_loses_no_word(fragments):
    html = render_review("".join(fragments))
    root = ElementTree.fromstring(f"<p>{html.replace('<br>', '<br/>')}</p>")
    assert all(element.tag in ELEMENT_NAMES and not element.attrib for element in root.iter())
    for text in ("word", "<script>", "</div>"):
        assert unescape(html).count(text) == fragments.count(text)


def test_markup_past_the_limit_is_text():
    assert render_review("<blockquote>" * 8000).endswith("&lt;blockquote&gt;</p>" + "</blockquote>" * 500)


def test_cleaning_normalizes_line_breaks_and_drops_control_characters():
    assert clean_review(" One\r\n\r\nt\0wo\ud800 ") == "One\n\ntwo"


def test_tags_are_split_at_commas_and_deduplicated():
    assert clean_tags(["Cinema,  with   Sam,", "cinema"]) == ["Cinema", "with Sam"]


@pytest.mark.parametrize(
    ("clean", "value"),
    [(clean_review, "x" * (MAX_REVIEW_LENGTH + 1)), (clean_tags, ["x" * 101]), (clean_tags, list(map(str, range(51))))],
    ids=["review", "tag length", "tag count"],
)
def test_text_past_a_limit_is_refused(clean, value):
    with pytest.raises(ValidationError):
        clean(value)
