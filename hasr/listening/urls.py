from django.urls import include, path

from hasr.listening.views import entrance, groups, listeners, steps, studies, trial

for_listeners = [
    path("", entrance.listen, name="listen"),
    path("<slug:ticket>/a", trial.audio, {"side": "a"}, name="audio_a"),
    path("<slug:ticket>/b", trial.audio, {"side": "b"}, name="audio_b"),
    path("answer/", trial.answer, name="answer"),
    path("state/", trial.state, name="state"),
    path("draft/", trial.draft, name="draft"),
    path("volume/", steps.volume_sound, name="volume_sound"),
    path("headphones/<slug:turn>/<int:index>/", steps.headphone_sound, name="headphone_sound"),
    path("place/", entrance.place, name="place"),
    path("withdraw/", entrance.withdraw, name="withdraw"),
    path("leave/", entrance.leave, name="leave"),
]
for_admins = [
    path("", studies.study_list, name="list"),
    path("new/", studies.new_study, name="new"),
    path("<int:pk>/", studies.study_page, name="study"),
    path("<int:pk>/live/", studies.live, name="live"),
    path("<int:pk>/state/", studies.change_state, name="change_state"),
    path("<int:pk>/consent/", studies.consent, name="consent"),
    path("<int:pk>/delete/", studies.delete_study, name="delete"),
    path("<int:pk>/groups/new/", groups.new_group, name="new_group"),
    path("groups/<int:pk>/", groups.group_page, name="group"),
    path("groups/<int:pk>/settings/", groups.edit_group, name="edit_group"),
    path("groups/<int:pk>/preview/", groups.preview, name="preview"),
    path("groups/<int:pk>/delete/", groups.delete_group, name="delete_group"),
    path("groups/<int:pk>/listeners.csv", groups.listeners_csv, name="listeners_csv"),
    path("groups/<int:pk>/responses.csv", groups.responses_csv, name="responses_csv"),
    path("listeners/<int:pk>/", listeners.listener_page, name="listener"),
    path("listeners/<int:pk>/include/", listeners.include, name="include"),
    path("listeners/<int:pk>/blinding/", listeners.mark_blinding, name="mark_blinding"),
    path("listeners/<int:pk>/link/", listeners.renew_link, name="renew_link"),
    path("listeners/<int:pk>/erase/", listeners.erase, name="erase"),
]

app_name = "listening"
urlpatterns = [
    path("listen/<slug:entrance>/", include(for_listeners)),
    path("resume/<slug:secret>/", entrance.resume, name="resume"),
    path("studies/", include(for_admins)),
]
