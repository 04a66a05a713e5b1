from django.apps import AppConfig

from recsite.browse.registry import register_star_predictor
from recsite.engines.registry import Engine, register_engine


class RecommenderConfig(AppConfig):
    name = "recommender"

    def ready(self) -> None:
        paths = (
            "recommender.training.build_model",
            "recommender.serving.model_store",
            "recommender.evaluation.evaluate_methods",
        )
        register_engine(Engine("recommender", *paths, update="recommender.training.update_model", uses_ratings=True))
        register_star_predictor("recommender.services.predict_stars")
