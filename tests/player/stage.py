"""A page with only the player on it, and addresses for its sides."""

from django.http import HttpResponse
from django.template import engines
from django.urls import path

from hasr.accounts.access import public
from hasr.corpus.models import Recording
from hasr.listening.experts.views import side_response

PAGE = """{% extends "page.html" %}{% block title %}Pair{% endblock %}
{% block width %}{{ expert|yesno:",narrow" }}{% endblock %}
{% block head %}{% include "player/head.html" %}{% endblock %}
{% block content %}<h1>Pair</h1>{% include "player/pair.html" %}
<label>Notes <textarea></textarea></label>{% endblock %}"""


@public
def page(request, first, second):
    context = {
        "first_url": f"/side/{first}",
        "second_url": f"/side/{second}",
        "expert": "expert" in request.GET,
    }
    return HttpResponse(engines["django"].from_string(PAGE).render(context))


@public
def side(request, pk):
    recordings = list(Recording.objects.filter(pk=pk))
    return side_response(request, recordings) if recordings else HttpResponse(status=404)


urlpatterns = [path("pair/<int:first>/<int:second>", page), path("side/<int:pk>", side)]
