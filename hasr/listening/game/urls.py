from django.urls import path

from hasr.listening.game import phone_views, presenter_views

app_name = "game"
urlpatterns = [
    path("games/", presenter_views.games, name="games"),
    path("games/<int:pk>/", presenter_views.present, name="present"),
    path("games/<int:pk>/tally/", presenter_views.tally, name="tally"),
    path("games/<int:pk>/delete/", presenter_views.delete, name="delete"),
    path("games/<int:pk>/<int:number>/", presenter_views.advance, name="advance"),
    path("games/<int:pk>/<int:number>/a/", presenter_views.audio, {"is_test": False}, name="first_side"),
    path("games/<int:pk>/<int:number>/b/", presenter_views.audio, {"is_test": True}, name="second_side"),
    path("play/<slug:code>/", phone_views.join, name="join"),
    path("play/<slug:code>/ballot/", phone_views.ballot, name="ballot"),
]
