from django.apps import AppConfig

from recsite.engines.registry import Engine, register_engine


class ClassifierConfig(AppConfig):
    name = "classifier"

    def ready(self) -> None:
        register_engine(
            Engine(
                self.name,
                "classifier.training.build_model",
                "classifier.serving.model_store",
                "classifier.evaluation.evaluate_methods",
                uses_aggregates=False,
                has_preliminary_model=False,
            )
        )
