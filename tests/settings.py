"""The product's settings on a throw-away data folder, so that tests never touch a real installation."""

import atexit
import os
import shutil
import tempfile

import dj_database_url

os.environ["HASR_DATA"] = tempfile.mkdtemp(prefix="hasr-tests-")
atexit.register(shutil.rmtree, os.environ["HASR_DATA"], ignore_errors=True)
for variable in ("DATABASE_URL", "REDIS_URL", "HASR_URL"):
    os.environ.pop(variable, None)

from hasr.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if postgres_url := os.environ.get("HASR_TEST_DATABASE_URL"):
    DATABASES = {"default": dj_database_url.parse(postgres_url)}
else:
    # A file, so that the live server's threads get connections of their own, as in production.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}  # noqa: F405
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
