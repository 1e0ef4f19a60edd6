from django.urls import path

from hasr.reports import details, downloads, pages
from hasr.reports.api import views as tokens
from hasr.reports.bundle import views as bundle
from hasr.reports.protocol import views as protocol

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
    path("reports/<int:pk>/protocol/", protocol.protocol, name="protocol"),
    path("reports/<int:pk>/protocol/edit/", protocol.edit_protocol, name="edit_protocol"),
    path("reports/<int:pk>/bundle/", bundle.prepare, name="bundle"),
    path("reports/<int:pk>/bundle/<int:job_pk>/", bundle.status, name="bundle_status"),
    path("reports/<int:pk>/bundle/<int:job_pk>.zip", bundle.download, name="bundle_file"),
    path("reports/tokens/", tokens.token_list, name="tokens"),
    path("reports/tokens/blind/", tokens.new_blind_token, name="new_blind_token"),
    path("reports/tokens/<int:pk>/revoke/", tokens.revoke_token, name="revoke_token"),
    path("reports/tokens/<int:pk>/renew/", tokens.renew_blind_token, name="renew_token"),
]
