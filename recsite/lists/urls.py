from django.urls import path

from recsite.lists import views

urlpatterns = [
    path("you/lists/", views.list_lists, name="your-lists"),
    path("lists/new/", views.create_list, name="new-list"),
    path("clubs/<int:club_id>/lists/new/", views.create_list, name="new-club-list"),
    path("lists/<int:list_id>/", views.show_list, name="list"),
    path("lists/<int:list_id>/edit/", views.edit_list, name="edit-list"),
    path("lists/<int:list_id>/delete/", views.delete_list, name="delete-list"),
    path("lists/<int:list_id>/add/<int:film_id>/", views.add_item, name="add-list-item"),
    path("lists/<int:list_id>/items/<int:item_id>/", views.edit_item, name="edit-list-item"),
    path("films/<int:film_id>/lists/", views.choose_lists, name="choose-lists"),
]
