from django.urls import path

from recsite.posters import views

urlpatterns = [path("posters/<str:key>.webp", views.serve_poster, name="poster")]
