from unittest import mock

import pytest
from django.template import Context, Engine, Template
from django.urls import NoReverseMatch

from recsite.pages.templatetags import cached_url


@pytest.mark.parametrize(
    "source",
    [
        "{% url 'films' %} {% url 'admin:index' %}",
        "{% url 'film' 1 %} {% url 'film' 2 %} {% url 'film' film_id=3 %}",
        "{% url 'password_reset_confirm' 'a' text %}",
        "{% autoescape off %}{% url 'password_reset_confirm' 'a' text %}{% endautoescape %}",
        "{% url 'films' as known %}{% url 'unknown' as unknown %}{{ known }}{{ unknown }}",
    ],
)
def test_the_output_matches_djangos_tag(source):
    context = Context({"text": "a&'<b>"})
    assert Template(source).render(context) == Engine().from_string(source).render(context)


def test_a_url_is_reversed_once():
    page = Template("{% url 'about' %}")
    cached_url._reverse_and_escape.cache_clear()
    with mock.patch.object(cached_url, "reverse", wraps=cached_url.reverse) as reverse:
        assert [page.render(Context()) for _ in range(2)] == ["/about/"] * 2
    assert reverse.call_count == 1


def test_an_unknown_name_raises():
    with pytest.raises(NoReverseMatch):
        Template("{% url 'unknown' %}").render(Context())
