"""The documented HTTPS set-up, tried on loopback."""

import http.client
import re
import shutil
import ssl
import subprocess
import sys
import time
from urllib.parse import urlencode

import pytest

from benchmarks.site import PROJECT, Site, free_port
from hasr.serving import accepts_connections

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


def test_djangos_deployment_check_is_clean_behind_https(tmp_path):
    site = Site(tmp_path, {"HASR_URL": "https://hasr.example.org"}, with_admin=False)
    del site.environment["DJANGO_ALLOW_ASYNC_UNSAFE"]  # set for Playwright alone
    command = [sys.executable, PROJECT / "manage.py", "check", "--deploy", "--fail-level=WARNING"]
    result = subprocess.run(command, env=site.environment, capture_output=True, text=True)
    assert "no issues (0 silenced)" in result.stdout, result.stderr


@pytest.fixture
def proxied(tmp_path):
    if not (NGINX and shutil.which("openssl")):
        pytest.skip("nginx or openssl is not installed")
    port = free_port()
    site = Site(tmp_path / "data", {"HASR_URL": f"https://localhost:{port}"})
    certificate = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout privkey.pem -out fullchain.pem"
    )
    subprocess.run(certificate.split(), cwd=tmp_path, check=True, capture_output=True)
    servers = (PROJECT / "deploy/nginx.conf").read_text()
    for documented, local in {
        "/etc/letsencrypt/live/hasr.example.org": str(tmp_path),
        "hasr.example.org": "localhost",
        "127.0.0.1:8000": f"127.0.0.1:{site.port}",
        "listen 80;": f"listen 127.0.0.1:{free_port()};",
        "listen 443": f"listen 127.0.0.1:{port}",
    }.items():
        servers = servers.replace(documented, local)
    scratch = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    main = "daemon off; master_process off; pid nginx.pid; events {}"
    (tmp_path / "nginx.conf").write_text(f"{main} http {{ access_log off; {scratch} {servers} }}")
    site.start("--no-worker")
    nginx = subprocess.Popen([NGINX, "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"])
    try:
        while nginx.poll() is None and not accepts_connections("127.0.0.1", port):
            time.sleep(0.05)
        yield site, port, ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
    finally:
        nginx.terminate()
        site.stop()


def test_signing_in_through_the_documented_proxy(proxied):
    site, port, trust = proxied
    connection = http.client.HTTPSConnection("localhost", port, context=trust)
    connection.request("GET", "/sign-in/")
    page = connection.getresponse()
    token = re.search(r'csrfmiddlewaretoken" value="(\w+)', page.read().decode())[1]
    assert "max-age" in page.headers["Strict-Transport-Security"]
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]

    form = urlencode({"username": "admin", "password": site.password, "csrfmiddlewaretoken": token})
    headers = {
        "Cookie": page.headers["Set-Cookie"].split(";")[0],
        "Origin": f"https://localhost:{port}",
        "Content-Type": "application/x-www-form-urlencoded",
    }
    connection.request("POST", "/sign-in/", form, headers)
    cookies = connection.getresponse().headers.get_all("Set-Cookie")
    session = next(cookie for cookie in cookies if cookie.startswith("sessionid"))
    assert "Secure" in session and "HttpOnly" in session
