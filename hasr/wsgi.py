import os
import sys

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ["DJANGO_SETTINGS_MODULE"] = "hasr.settings"
# An answer takes the interpreter back after every query, and beside a report would wait 5 ms each time.
sys.setswitchinterval(0.0005)
application = get_wsgi_application()
# Import every view now, so that no visitor waits for it.
get_resolver().check()
