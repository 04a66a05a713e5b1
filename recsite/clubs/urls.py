from django.urls import path

from recsite.clubs import views

urlpatterns = [
    path("clubs/", views.list_clubs, name="clubs"),
    path("clubs/new/", views.create_club, name="new-club"),
    path("clubs/pair/", views.create_pair, name="new-pair"),
    path("clubs/join/", views.join_club, name="join-club"),
    path("clubs/<int:club_id>/", views.show_club, name="club"),
    path("clubs/<int:club_id>/edit/", views.edit_club, name="edit-club"),
    path("clubs/<int:club_id>/delete/", views.delete_club, name="delete-club"),
    path("clubs/<int:club_id>/leave/", views.leave_club, name="leave-club"),
    path("clubs/<int:club_id>/invitation/", views.reset_invitation, name="reset-club-invitation"),
    path("clubs/<int:club_id>/members/<int:membership_id>/", views.edit_membership, name="edit-membership"),
]
