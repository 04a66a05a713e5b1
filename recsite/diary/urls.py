from django.urls import path

from recsite.diary import views

urlpatterns = [
    path("you/diary/", views.list_diary, name="your-diary"),
    path("you/diary/privacy/", views.edit_diary_privacy, name="diary-privacy"),
    path("you/diary/<int:viewing_id>/", views.edit_entry, name="edit-viewing"),
    path("you/diary/<int:viewing_id>/delete/", views.delete_entry, name="delete-viewing"),
    path("films/<int:film_id>/log/", views.log_film, name="log"),
    path("films/<int:film_id>/log/undo/", views.undo_log, name="undo-log"),
    path("films/<int:film_id>/viewings/", views.list_film_viewings, name="film-viewings"),
]
