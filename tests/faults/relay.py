"""Stands between the job and the S3 server: counts requests, and fails writes on demand."""

import http.client
import random
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Relay(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, endpoint, seed):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target, self.chance = urlsplit(endpoint).netloc, random.Random(seed)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.writes = 0
        self.failing = False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, client_address):
        """Killed clients and a stopped server break connections. The other side then sees it broken too."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        size = int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(size)) < size:
            raise ConnectionResetError
        writes = self.command in ("PUT", "DELETE")
        self.server.writes += writes and "/locks/" not in self.path
        fate = self.server.chance.choice(["refused", "reply lost", "ok"]) if writes and self.server.failing else "ok"
        if fate != "refused":
            with closing(http.client.HTTPConnection(self.server.target)) as server:
                server.request(self.command, self.path, body, {k: v for k, v in self.headers.items() if k != "Expect"})
                reply = server.getresponse()
                data = reply.read()
        if fate != "ok":
            self.send_error(503)
            return
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        if reply.getheader("Content-Length") is None:
            self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_HEAD = do_PUT = do_DELETE = do_POST = relay

    def log_message(self, *_):
        pass
