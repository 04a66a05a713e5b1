from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from recsite.posters.sources import get_allowed_hosts
from recsite.ratings.models import Dataset


@require_safe
def show_about(request: HttpRequest) -> HttpResponse:
    datasets = Dataset.objects.filter(published=True).order_by("name")
    return render(request, "pages/about.html", {"datasets": datasets, "has_posters": bool(get_allowed_hosts())})
