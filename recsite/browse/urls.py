from django.urls import path

from recsite.browse import views

urlpatterns = [
    path("films/", views.list_films, name="films"),
    path("directors/", views.list_people, {"role": "director"}, name="directors"),
    path("actors/", views.list_people, {"role": "actor"}, name="actors"),
    path("films/<int:film_id>/rate/", views.update_rating, name="rate"),
    path("films/<int:film_id>/undo/", views.undo_rating, name="undo"),
    path("films/<int:film_id>/mark/", views.update_flag, name="mark"),
]
