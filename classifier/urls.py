from django.urls import path

from classifier import views

urlpatterns = [
    path("classify/", views.classify_plot, name="classify"),
    path("classify/accuracy/", views.show_accuracy, name="classifier_accuracy"),
]
