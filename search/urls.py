from django.urls import path

from search import views

urlpatterns = [
    path("search/", views.list_results, name="search"),
    path("search/suggest/", views.list_suggestions, name="suggest"),
]
