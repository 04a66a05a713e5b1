from recommender.evaluation import evaluate_methods
from recommender.models import Evaluation
from recsite.core.progress_bars import open_progress_bars
from recsite.engines.registry import InsufficientDataError


def run_evaluation(evaluation_id: int) -> None:
    """Replace the pending evaluation `evaluation_id` with a finished one, or set its `error_message`."""
    pending = Evaluation.objects.filter(pk=evaluation_id)
    try:
        with open_progress_bars() as progress:
            evaluate_methods(progress)
    except InsufficientDataError as error:
        pending.update(error_message=str(error))
    except Exception:
        pending.update(error_message="The evaluation failed. The worker's log says why.")
        raise
