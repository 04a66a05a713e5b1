from django.apps import AppConfig

from recsite.engines.registry import Engine, register_engine


class SearchConfig(AppConfig):
    name = "search"

    def ready(self) -> None:
        register_engine(
            Engine(
                "search",
                "search.training.build_model",
                "search.serving.model_store",
                "search.evaluation.evaluate_methods",
            )
        )
