from django.urls import path

from hasr.reports import details, downloads, pages

app_name = "reports"
urlpatterns = [
    path("reports/", pages.index, name="index"),
    path("reports/<int:pk>/", pages.section, {"section": "talk"}, name="dashboard"),
    path("reports/<int:pk>/measures/", pages.section, {"section": "measures"}, name="measures"),
    path("reports/<int:pk>/together/", pages.section, {"section": "together"}, name="together"),
    path("reports/<int:pk>/views/<slug:slug>/", pages.one_view, name="view"),
    path("reports/<int:pk>/views/<slug:slug>.<slug:format>", downloads.view_file, name="download"),
    path("reports/<int:pk>/judgements.csv", downloads.judgements, name="judgements"),
    path("reports/<int:pk>/trials/<int:trial_pk>/", details.trial, name="trial"),
    path("reports/<int:pk>/judges/<slug:key>/", details.judge, name="judge"),
]
