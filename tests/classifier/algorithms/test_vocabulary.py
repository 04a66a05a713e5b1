from hypothesis import given
from hypothesis import strategies as st

from classifier.algorithms.data import Text
from classifier.algorithms.vocabulary import Vocabulary


@given(st.text(st.characters()))
def test_a_vocabulary_round_trips_through_an_array(description):
    text = Text.from_string(description)
    vocabulary = Vocabulary.from_documents([text.stems, text.terms])
    assert Vocabulary.from_array(vocabulary.to_array()).column_by_term == vocabulary.column_by_term
