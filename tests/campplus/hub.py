"""A stand-in for Hugging Face on loopback. As its docs say, a `resolve` address redirects to the file."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

RESOLVE = (
    "/csukuangfj/speaker-embedding-models/resolve/main/"
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
)
STORED = "/store/0123abcd?Expires=1&Signature=a%2Bb"


@contextmanager
def stand_in_hub(content, status=200, kind="application/octet-stream", sent=None, sized=True, stall=False):
    """Yields a value for HF_ENDPOINT. After `sent` bytes the connection closes, or with `stall` hangs."""
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == RESOLVE:
                self.answer(302, {"Location": endpoint + STORED, "X-Linked-Size": len(content)}, b"")
            elif self.path == STORED:
                length = {"Content-Length": len(content)} if sized else {}
                self.answer(status, {"Content-Type": kind} | length, content[:sent])
                if stall:
                    finished.wait()
            else:
                self.answer(404, {"X-Error-Code": "EntryNotFound"}, b"Entry not found")

        def answer(self, code, headers, body):
            with suppress(ConnectionError):  # the client may have given up
                self.send_response(code)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        endpoint = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield endpoint
        finally:
            finished.set()
            server.shutdown()
