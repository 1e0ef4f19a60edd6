from django.urls import path

from hasr.machines import views

app_name = "machines"
urlpatterns = [
    path("systems/", views.systems, name="systems"),
    path("systems/train/", views.train, name="train"),
    path("systems/campplus/", views.get_campplus, name="get_campplus"),
    path("systems/conditions/", views.conditions, name="conditions"),
    path("systems/derive/", views.derive, name="derive"),
    path("systems/models/<int:pk>/", views.model_detail, name="model"),
    path("systems/models/<int:pk>/file/", views.model_file, name="model_file"),
    path("systems/models/<int:pk>/delete/", views.delete_model, name="delete_model"),
    path("systems/runs/new/", views.new_run, name="new_run"),
    path("systems/runs/new/advice/", views.reference_advice, name="reference_advice"),
    path("systems/runs/<int:pk>/", views.run_detail, name="run"),
    path("systems/runs/<int:pk>/description/", views.run_description, name="run_description"),
    path("systems/runs/<int:pk>/delete/", views.delete_run, name="delete_run"),
]
