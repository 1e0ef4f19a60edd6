from django.urls import path

from hasr.corpus import views

app_name = "corpus"
urlpatterns = [
    path("collections/", views.collections, name="collections"),
    path("collections/<int:pk>/", views.collection, name="collection"),
    path("collections/<int:pk>/recordings.csv", views.recordings_table, name="table"),
    path("recordings/<int:pk>/audio/", views.audio, name="audio"),
]
