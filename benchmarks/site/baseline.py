"""A page of 24 cards as the Django tutorial would have it written, called in process. It recommends nothing."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.template import Engine, RequestContext
from django.test import Client, override_settings
from django.urls import path

from recsite.accounts.models import User
from recsite.catalog.models import Film
from recsite.ratings.models import Rating

PAGE = """<p>{{ name }}</p>{% for film, mine in rows %}<div>
<h3><a href="{% url 'page' film.pk %}">{{ film.title }}</a></h3><p>{{ film.description|truncatechars:200 }}</p>
<ul>{% for genre in film.genres.all %}<li><a href="?genre={{ genre }}">{{ genre }}</a></li>{% endfor %}</ul>
<form method="post" action="{% url 'page' film.pk %}">{% csrf_token %}{% for stars in scale %}
<button name="stars" value="{{ stars }}" title="{{ stars }}"{% if stars == mine %} class="lit"{% endif %}></button>
{% endfor %}</form></div>{% endfor %}"""
BASELINE_SETTINGS = {
    "ROOT_URLCONF": __name__,
    "ALLOWED_HOSTS": ["testserver"],
    "SESSION_ENGINE": "django.contrib.sessions.backends.db",
    "AUTHENTICATION_BACKENDS": ["django.contrib.auth.backends.ModelBackend"],
    "MIDDLEWARE": [
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
}
template = Engine().from_string(PAGE)


def show_page(request: HttpRequest, number: int) -> HttpResponse:
    films = Film.objects.order_by("pk").prefetch_related("genres")[number * 24 : (number + 1) * 24]
    ratings = Rating.objects.filter(rater__member=request.user.pk, film__in=list(films))
    own_stars = dict(ratings.values_list("film", "half_stars"))
    rows = [(film, own_stars.get(film.pk, 0) / 2) for film in films]
    context = {"name": request.user.get_username(), "rows": rows, "scale": [half / 2 for half in range(1, 11)]}
    return HttpResponse(template.render(RequestContext(request, context)))


urlpatterns = [path("<int:number>/", show_page, name="page")]


def enable_baseline(username: str) -> Callable[[int], object]:
    """Give this process Django's stock settings permanently, and return a call that fetches one of the pages."""
    override_settings(**BASELINE_SETTINGS).enable()
    client = Client()
    client.force_login(User.objects.get(username=username))
    return lambda number: client.get(f"/{number % 20}/")
