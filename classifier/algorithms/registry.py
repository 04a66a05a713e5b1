"""The methods by name. The page's menu, the API, training, evaluation and the contract tests all use `METHODS`."""

from classifier.algorithms import naive_bayes, stacked

METHODS = {method.name: method for method in (stacked.METHOD, naive_bayes.METHOD)}
DEFAULT_METHOD = stacked.METHOD
