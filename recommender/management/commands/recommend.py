from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from recommender.algorithms.registry import METHODS
from recommender.query import RecommendationQuery
from recommender.services import get_recommendations
from recsite.accounts.auth import get_member_by_username
from recsite.ratings.models import Rater
from recsite.ratings.queries import History, get_history, get_rater_history


class Command(BaseCommand):
    help = "Print the recommendations for one member or imported rater."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        subject_group = parser.add_mutually_exclusive_group(required=True)
        subject_group.add_argument("--member", metavar="NAME")
        subject_group.add_argument("--rater", type=int, metavar="ID", help="an imported rater, as in /raters/ID/")
        parser.add_argument("--method", choices=METHODS, default="best")
        parser.add_argument("--limit", type=int, default=24)

    def handle(
        self, *args: Any, member: str | None, rater: int | None, method: str, limit: int, **options: Any
    ) -> None:
        if limit < 1:
            raise CommandError("--limit must be at least 1.")
        history = _load_history(member, rater)
        recommendations = get_recommendations(history, RecommendationQuery(method), stop=limit, rater_id=rater)
        if recommendations.notice:
            self.stderr.write(recommendations.notice)
        for rank, film in enumerate(recommendations.films, 1):
            predicted_stars = recommendations.predicted_stars.get(film.id)
            stars = "-" if predicted_stars is None else f"{predicted_stars:.2f}"
            explanation = "; ".join(str(reason.film) for reason in recommendations.explanations.get(film.id, []))
            suffix = f"  (because of {explanation})" if explanation else ""
            self.stdout.write(f"{rank:3}. {stars:>4}  {film}{suffix}")


def _load_history(username: str | None, rater_id: int | None) -> History:
    if rater_id is not None:
        if rater := Rater.objects.filter(pk=rater_id, dataset__published=True).first():
            return get_rater_history(rater)
        raise CommandError(f"There is no imported rater {rater_id}.")
    return get_history(get_member_by_username(username or ""))
