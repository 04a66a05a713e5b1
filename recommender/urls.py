from django.urls import path

from recommender import views

urlpatterns = [
    path("recommendations/", views.list_recommendations, name="recommendations"),
    path("recommendations/working/<int:film_id>/", views.show_score_breakdown, name="working"),
    path("people/", views.list_similar_raters, name="people-like-you"),
    path("raters/<int:rater_id>/", views.show_rater, name="rater"),
]
