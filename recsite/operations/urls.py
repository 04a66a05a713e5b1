from django.urls import path

from recsite.operations.setup import views

urlpatterns = [path("setup/", views.edit_setup, name="setup")]
