"""The methods by name. The page's menu, the API, evaluation and the contract tests all use `METHODS`."""

from search.algorithms import tfidf
from search.algorithms.hybrid import scorer

METHODS = {method.name: method for method in (scorer.METHOD, tfidf.METHOD)}
DEFAULT_METHOD = scorer.METHOD.name
