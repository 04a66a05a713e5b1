from recommender.algorithms.hybrid import training
from tests.recommender.hybrid.support import get_top_films, make_dated_data
from tests.support.synthetic_data import GENRE_BY_FILM, make_profile


def test_only_the_folds_are_fitted_on_a_sample_of_many_ratings(fit_with_reranker, monkeypatch):
    rating_count, fitted_counts, fit_base_models = make_dated_data().ratings.stars.nnz, [], training._fit_base_models

    def record_fit(ratings, *arguments):
        fitted_counts.append(ratings.stars.nnz)
        return fit_base_models(ratings, *arguments)

    monkeypatch.setattr(training, "LARGE_RATING_COUNT", rating_count // 2)
    monkeypatch.setattr(training, "_fit_base_models", record_fit)
    scorer = fit_with_reranker()
    *fold_counts, final_count = fitted_counts
    assert max(fold_counts) < rating_count / 2
    assert final_count == rating_count
    top_films = get_top_films(scorer, make_profile({0: 5, 1: 4.5, 2: 5}), count=5)
    assert set(GENRE_BY_FILM[top_films]) == {GENRE_BY_FILM[0]}
