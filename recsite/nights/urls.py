from django.urls import path

from recsite.nights.views import night, plans, screenings, shortlist

urlpatterns = [
    path("clubs/<int:club_id>/shortlist/", shortlist.show_shortlist, name="shortlist"),
    path("clubs/<int:club_id>/nights/new/", plans.create_night, name="new-night"),
    path("clubs/<int:club_id>/screenings/", screenings.list_screenings, name="screenings"),
    path("clubs/<int:club_id>/screenings/new/", screenings.create_screening, name="new-screening"),
    path("nights/<int:night_id>/", night.show_night, name="night"),
    path("nights/<int:night_id>/edit/", plans.edit_night, name="edit-night"),
    path("nights/<int:night_id>/cancel/", plans.cancel_night, name="cancel-night"),
    path("nights/<int:night_id>/delete/", plans.delete_night, name="delete-night"),
    path("nights/<int:night_id>/attendance/", plans.set_attendance, name="night-attendance"),
    path("nights/<int:night_id>/ballot/", night.cast_ballot, name="night-ballot"),
    path("nights/<int:night_id>/close/", night.close_vote, name="close-vote"),
    path("nights/<int:night_id>/calendar.ics", night.download_calendar, name="night-calendar"),
    path("nights/<int:night_id>/screening/", screenings.record_screening, name="record-screening"),
    path("nights/<int:night_id>/reply/", screenings.reply_to_screening, name="reply-to-screening"),
]
