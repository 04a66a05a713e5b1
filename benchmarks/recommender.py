"""Accuracy and fit time of `best` beside Surprise, myFM and implicit, on a MovieLens directory.

    pip install -e ".[bench]"
    python -m benchmarks.recommender DIRECTORY [--seed N]

Prediction: a random fifth of the ratings is held out. Ranking: a quarter of the raters are held out, and each is folded
in with four fifths of their ratings. implicit's row is its best of four settings on those raters, which favors
it. The whole `recompute recommender` is timed on all the ratings, and the peers on four fifths.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import django
import myfm
import numpy as np
import pandas as pd
import surprise
from implicit.als import AlternatingLeastSquares
from scipy.sparse import coo_array, csr_matrix, eye_array, hstack
from threadpoolctl import threadpool_limits

from recommender.algorithms.data import MAX_STARS, MIN_STARS, TrainingData
from recommender.algorithms.holdout import HoldoutSplit, compute_mean_ndcg, rank_top_ten, sample_raters, split_profile
from recommender.algorithms.hybrid import METHOD, fit
from recommender.algorithms.hybrid.embeddings import compute_content_embeddings, compute_implicit_embeddings
from recommender.algorithms.hybrid.factorization import fit_factorization
from recommender.algorithms.protocol import Ranking
from recsite.arrays.linalg import replace_values, scale_rows
from recsite.arrays.metrics import NDCG_CUTOFF
from recsite.arrays.parallel import BlockRunner
from recsite.arrays.types import Floats, Ints
from recsite.engines.cluster import open_block_runner

MANAGE = [sys.executable, str(Path(__file__).resolve().parent.parent / "manage.py")]
type Predict = Callable[[Ints, Ints], Floats]  # stars, from raters and films


def ignore_step(step: str) -> None:
    """The steps of a fit would clutter the table."""


def time_call(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def import_and_recompute(directory: Path, data_directory: str) -> tuple[TrainingData, float]:
    os.environ.update(
        RECSITE_DATA_DIR=data_directory, RECSITE_TEXT_MODEL="off", DJANGO_SETTINGS_MODULE="recsite.settings"
    )
    os.environ.pop("DATABASE_URL", None)  # never import into a real site
    subprocess.run([*MANAGE, "migrate", "-v0"], check=True)
    subprocess.run([*MANAGE, "import_data", directory], check=True, stdout=subprocess.DEVNULL)
    _, seconds = time_call(subprocess.run, [*MANAGE, "recompute", "recommender"], check=True)
    django.setup()
    from recommender.dataset import load_dataset
    from recsite.core.progress_bars import open_progress_bars

    with open_progress_bars(hidden=True) as progress:
        return load_dataset(progress).data, seconds


def fit_hybrid(data: TrainingData, run: BlockRunner) -> tuple[Predict, float]:
    """The time is the factorisation's, with its side features. The stars also have the correction from EASE."""
    _, seconds = time_call(
        lambda: fit_factorization(
            data.ratings,
            compute_implicit_embeddings(data.ratings),
            compute_content_embeddings(data).dense,
            run,
        )
    )
    scorer = METHOD.scorer(fit(data, run, ignore_step))

    def predict(raters: Ints, films: Ints) -> Floats:
        rows, starts = np.unique(raters, return_index=True)
        films_by_rater = zip(rows, np.split(films, starts[1:]), strict=True)
        return np.concatenate(
            [
                scorer.fold_in(data.ratings.get_profile(row)).predict(rater_films).stars
                for row, rater_films in films_by_rater
            ]
        )

    return predict, seconds


def fit_surprise(algorithm: Any, data: TrainingData) -> tuple[Predict, float]:
    known = data.ratings.stars.tocoo()
    table = pd.DataFrame({"rater": known.row, "film": known.col, "stars": known.data})
    training = surprise.Dataset.load_from_df(table, surprise.Reader(rating_scale=(MIN_STARS, MAX_STARS)))
    _, seconds = time_call(algorithm.fit, training.build_full_trainset())
    return np.vectorize(lambda rater, film: algorithm.predict(rater, film).est), seconds


def fit_myfm(data: TrainingData) -> tuple[Predict, float]:
    """Bayesian SVD++ on both sides, with genres and years (Rendle et al., 2019): rank 24, 200 iterations."""
    stars, known = data.ratings.stars, data.ratings.stars.tocoo()
    rated = replace_values(stars, np.ones_like(stars.data))
    raters, films = (
        [eye_array(side.shape[0]), scale_rows(side, np.maximum(np.diff(side.indptr), 1) ** -0.5)]
        for side in (rated, rated.T.tocsr())
    )
    films += [coo_array(data.features.genres), coo_array(pd.get_dummies(data.features.years).to_numpy())]
    sides = [csr_matrix(hstack(parts), dtype=float) for parts in (raters, films)]

    def build_relations(*rows: Ints) -> list[Any]:
        return [myfm.RelationBlock(chosen, side) for chosen, side in zip(rows, sides, strict=True)]

    model, groups = myfm.MyFMRegressor(rank=24), [part.shape[1] for part in raters + films]
    options = {
        "X_rel": build_relations(known.row, known.col),
        "n_iter": 200,
        "n_kept_samples": 190,
        "group_shapes": groups,
    }
    _, seconds = time_call(model.fit, None, known.data.astype(float), **options)
    return lambda *rows: model.predict(None, build_relations(*rows)), seconds


def compare_predictions(data: TrainingData, run: BlockRunner, rng: np.random.Generator) -> dict[str, float]:
    """Prints each RMSE, and returns the fit times."""
    is_holdout = rng.random(data.ratings.stars.nnz) < 0.2
    training, holdout = (
        replace(data, ratings=data.ratings.filter_ratings(~is_holdout)),
        data.ratings.filter_ratings(is_holdout).stars.tocoo(),
    )
    fit_by_name = {
        "recsite": partial(fit_hybrid, run=run),
        "Surprise SVD": partial(fit_surprise, surprise.SVD(random_state=0)),
        "Surprise SVD++": partial(fit_surprise, surprise.SVDpp(random_state=0, cache_ratings=True)),
        "myFM": fit_myfm,
    }
    times = {}
    for name, fit_predictor in fit_by_name.items():
        predict, times[name] = fit_predictor(training)
        errors = np.clip(predict(holdout.row, holdout.col), MIN_STARS, MAX_STARS) - holdout.data
        print(f"{name:16} RMSE {np.sqrt(np.mean(errors**2)):.4f}   fit {times[name]:6.1f} s", flush=True)
    return times


def evaluate_implicit(data: TrainingData, cases: list[HoldoutSplit], factors: int, ridge: float) -> tuple[float, float]:
    with threadpool_limits(1, "blas"):  # as implicit asks; it has threads of its own
        model = AlternatingLeastSquares(factors, regularization=ridge, random_state=0)
        _, seconds = time_call(model.fit, csr_matrix(data.ratings.stars / 2), show_progress=False)
        lists = []
        for shown, _ in cases:
            rater_films = csr_matrix((shown.stars / 2, shown.films, [0, len(shown)]), shape=(1, data.film_count))
            lists.append(Ranking(*model.recommend(0, rater_films, NDCG_CUTOFF, recalculate_user=True)))
    return compute_mean_ndcg(cases, lists) or 0, seconds


def compare_rankings(data: TrainingData, run: BlockRunner, rng: np.random.Generator) -> None:
    tested = sample_raters(data.ratings, 0.25, 2000, rng)
    cases = [split_profile(data.ratings.get_profile(row), rng) for row in tested]
    training = replace(
        data, ratings=data.ratings.select_raters(~np.isin(np.arange(len(data.ratings.rater_ids)), tested))
    )
    arrays, seconds = time_call(fit, training, run, ignore_step)
    scorer, all_films = METHOD.scorer(arrays), np.ones(data.film_count, bool)
    results = {
        "recsite": (compute_mean_ndcg(cases, [rank_top_ten(scorer, case, all_films) for case in cases]), seconds),
        "implicit ALS": max(evaluate_implicit(training, cases, *setting) for setting in product((32, 128), (20, 60))),
    }
    for name, (ndcg, seconds) in results.items():
        print(f"{name:16} NDCG@10 {ndcg:.4f}   fit {seconds:6.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as data_directory:
        data, recompute = import_and_recompute(options.directory, data_directory)
    rng = np.random.default_rng(options.seed)
    with open_block_runner() as run:
        compare_rankings(data, run, rng)
        times = compare_predictions(data, run, rng)
    print(f"myFM's fit takes {times['myFM'] / times['recsite']:.1f} times as long as the factorisation.")
    print(
        f"SVD++'s fit takes {times['Surprise SVD++'] / recompute:.1f} times as long as recompute ({recompute:.1f} s)."
    )


if __name__ == "__main__":
    main()
