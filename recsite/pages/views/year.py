"""The "Your year" page."""

from datetime import date

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from recsite.accounts.auth import MemberRequest
from recsite.browse.covers import get_cover_classes, get_poster_url
from recsite.diary.forms import parse_diary_filter
from recsite.diary.queries import find_first_year, find_last_year
from recsite.diary.rows import format_star_symbols
from recsite.pages.year_statistics import compute_year_statistics


@require_safe
@login_required
def show_year(request: MemberRequest) -> HttpResponse:
    """The default year is that of the member's last viewing."""
    member = request.user
    year = parse_diary_filter(request.GET).year or find_last_year(member) or timezone.localdate().year
    statistics = compute_year_statistics(member, year)
    context = {
        "year": str(year),
        "statistics": statistics,
        "previous_year": find_last_year(member, before=date(year, 1, 1)),
        "next_year": find_first_year(member, after=date(year, 12, 31)),
        "best_films": [
            (film, f"{stars:g}", format_star_symbols(stars), get_cover_classes(film), get_poster_url(film))
            for film, stars in (statistics.best_films if statistics else [])
        ],
    }
    return render(request, "pages/year.html", context)
