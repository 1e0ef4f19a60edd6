from django.urls import include, path

from hasr.navigation import home

urlpatterns = [
    path("", include("hasr.listening.urls")),  # first, since nearly every request is a listener's
    path("", home, name="home"),
    path("", include("hasr.accounts.urls")),
    path("", include("hasr.jobs.urls")),
    path("", include("hasr.corpus.urls")),
    path("", include("hasr.trials.urls")),
    path("", include("hasr.machines.urls")),
    path("", include("hasr.selection.urls")),
    path("", include("hasr.listening.game.urls")),
    path("", include("hasr.reports.urls")),
    path("", include("hasr.reports.api.urls")),
]
