from django.urls import path

from hasr.corpus.models import Collection
from hasr.trials import views
from hasr.trials.importing.views import check_upload, discard_upload, new_upload
from hasr.trials.models import Judge, TrialSet

app_name = "trials"
urlpatterns = [
    path("sets/", views.sets, name="sets"),
    path("sets/new/", new_upload, {"kind": "set"}, name="new_set"),
    path("sets/scores/", new_upload, {"kind": "scores"}, name="new_scored_set"),
    path("sets/<int:pk>/", views.set_detail, name="set"),
    path("sets/<int:pk>/trials/", views.trial_list, name="trials"),
    path("sets/<int:pk>/key/", new_upload, {"kind": "key"}, name="new_key"),
    path("sets/<int:pk>/scores/", new_upload, {"kind": "scores"}, name="new_scores"),
    path("sets/<int:pk>/nest/", views.nest, name="nest"),
    path("sets/<int:pk>/export/", views.export, name="export"),
    path("sets/<int:pk>/delete/", views.delete, {"model": TrialSet}, name="delete_set"),
    path("sets/judges/<int:pk>/delete/", views.delete, {"model": Judge}, name="delete_judge"),
    path("collections/new/", new_upload, {"kind": "collection"}, name="new_collection"),
    path("collections/<int:pk>/delete/", views.delete, {"model": Collection}, name="delete_collection"),
    path("uploads/<uuid:upload_id>/", check_upload, name="check_upload"),
    path("uploads/<uuid:upload_id>/discard/", discard_upload, name="discard_upload"),
]
