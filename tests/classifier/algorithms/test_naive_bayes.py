import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from classifier.algorithms import naive_bayes
from classifier.algorithms.data import Text
from classifier.algorithms.vocabulary import Vocabulary
from recsite.text.stemming import extract_classic_terms
from tests.classifier.synthetic_plots import generate_plots, make_examples

# Table 13.1 of Manning, Raghavan and Schütze, Introduction to Information Retrieval.
TEXTBOOK_EXAMPLES = make_examples(
    ["Chinese Beijing Chinese", "Chinese Chinese Shanghai", "Chinese Macao", "Tokyo Japan Chinese"],
    [[True], [True], [True], [False]],
)


def fit_and_predict(training, text):
    return (
        naive_bayes.NaiveBayesClassifier(naive_bayes.fit_model(training))
        .predict_genres([Text.from_string(text)])
        .probabilities[0]
    )


def test_term_likelihoods_match_the_textbook_example():
    terms = [text.terms for text in TEXTBOOK_EXAMPLES.texts]
    vocabulary = Vocabulary.from_documents(terms)
    class_masks = np.hstack([TEXTBOOK_EXAMPLES.labels, ~TEXTBOOK_EXAMPLES.labels])
    likelihoods = np.exp(naive_bayes.compute_log_likelihoods(vocabulary.count_terms(terms), class_masks))
    rows = [vocabulary.column_by_term[term] for term in extract_classic_terms("Chinese Tokyo Japan")]
    assert likelihoods[rows] == pytest.approx(np.array([[3 / 7, 2 / 9], [1 / 14, 2 / 9], [1 / 14, 2 / 9]]))


def test_the_posterior_matches_the_textbook_example():
    positive_joint, negative_joint = 3 / 4 * (3 / 7) ** 3 * (1 / 14) ** 2, 1 / 4 * (2 / 9) ** 5
    expected = positive_joint / (positive_joint + negative_joint)
    assert fit_and_predict(TEXTBOOK_EXAMPLES, "Chinese Chinese Chinese Tokyo Japan") == pytest.approx([expected])


def test_stop_words_and_unknown_words_are_ignored():
    assert fit_and_predict(TEXTBOOK_EXAMPLES, "The Tokyo of Narnia") == fit_and_predict(TEXTBOOK_EXAMPLES, "Tokyo")


@given(seed=st.integers(0, 1000), word_count=st.integers(1, 30))
def test_probabilities_match_scikit_learn(seed, word_count):
    (query, *descriptions), labels = generate_plots(25, seed, word_count)
    vectorizer = CountVectorizer(analyzer=extract_classic_terms).fit(descriptions)
    counts, query_counts = vectorizer.transform(descriptions), vectorizer.transform([query])
    expected = [MultinomialNB().fit(counts, genre).predict_proba(query_counts)[0, 1] for genre in labels[1:].T]
    assert fit_and_predict(make_examples(descriptions, labels[1:]), query) == pytest.approx(expected)


def test_five_thousand_words_do_not_underflow():
    # The log likelihood ratios nearly cancel, but each class's likelihood is below 1e-3000.
    chinese_count, tokyo_count = 3167, 1833
    log_odds = np.log(3) + chinese_count * np.log(27 / 14) + tokyo_count * np.log(9 / 28)
    probabilities = fit_and_predict(TEXTBOOK_EXAMPLES, "Chinese " * chinese_count + "Tokyo " * tokyo_count)
    assert probabilities == pytest.approx([1 / (1 + np.exp(-log_odds))])
    assert 0.01 < probabilities[0] < 0.99
