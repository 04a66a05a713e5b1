"""Every method, in menu order. The pages, the API, the evaluation and the contract tests iterate over `METHODS`."""

from recommender.algorithms import content, hybrid, popularity
from recommender.algorithms.knn.item import ITEM_COSINE_METHOD
from recommender.algorithms.knn.user import EUCLIDEAN_METHOD, PEARSON_METHOD, USER_COSINE_METHOD

METHODS = {
    method.name: method
    for method in (
        hybrid.METHOD,
        content.METHOD,
        EUCLIDEAN_METHOD,
        PEARSON_METHOD,
        USER_COSINE_METHOD,
        ITEM_COSINE_METHOD,
        popularity.METHOD,
    )
}
