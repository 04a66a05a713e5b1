"""The option names that connect `AmbiguousInputError`, the form fields and `ImportOptions`."""

from datetime import UTC

import pytest
from django import forms

from recsite.tabular.dates import DateParser
from recsite.tabular.errors import AmbiguousInputError
from recsite.tabular.forms import DateOrderField, ScaleField
from recsite.tabular.options import ImportOptions
from recsite.tabular.stars import infer_scale


class OptionsForm(forms.Form):
    scale = ScaleField()
    dates = DateOrderField()


def test_an_ambiguous_scale_names_its_option_and_no_flag():
    with pytest.raises(AmbiguousInputError, match=r"Choose the scale\.$") as raised:
        infer_scale({3.0: 3, 8.0: 1}, "ratings.csv")
    assert raised.value.option == "scale"


def test_an_ambiguous_date_order_names_its_option_and_no_flag():
    date_parser = DateParser("ratings.csv", lambda: ["01/03/2015"], UTC, None)
    with pytest.raises(AmbiguousInputError, match=r"Choose the order\.$") as raised:
        date_parser.parse("01/03/2015")
    assert raised.value.option == "dates"


@pytest.mark.parametrize(
    ("data", "expected"),
    [({}, ImportOptions()), ({"scale": "10", "dates": "day-first"}, ImportOptions(scale=10, dates="day-first"))],
)
def test_the_form_fields_clean_to_option_values(data, expected):
    form = OptionsForm(data)
    assert form.is_valid()
    assert ImportOptions(**form.cleaned_data) == expected
