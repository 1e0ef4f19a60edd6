from django.urls import path

from hasr.selection import hidden_views, views

app_name = "selection"
urlpatterns = [
    path("selections/", views.selection_list, name="list"),
    path("selections/new/", views.new_selection, name="new"),
    path("selections/<int:pk>/", views.selection_detail, name="detail"),
    path("selections/<int:pk>/finish/", views.finish_selection, name="finish"),
    path("selections/<int:pk>/delete/", views.delete_selection, name="delete"),
    path("selections/candidates/<int:pk>/", views.screen_candidate, name="candidate"),
    path("selections/hide/", hidden_views.hide, name="hide"),
    path("selections/hidden/<int:pk>/", hidden_views.hidden_detail, name="hidden"),
    path("selections/hidden/<int:pk>/archive/", hidden_views.hidden_archive, name="hidden_archive"),
]
