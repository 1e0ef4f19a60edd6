from django.urls import path

from hasr.accounts.access import public
from hasr.reports.api.root import api

routes = api.urls
for route in routes[0]:
    assert route.callback, "the API nests no other patterns"
    public(route.callback)  # each checks a token instead

urlpatterns = [path("api/", routes)]
