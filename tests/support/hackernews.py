"""Hacker News' API on loopback, written from its documentation."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class News(ThreadingHTTPServer):
    """Serves `items` by id. `on_request(path)` may return True to drop the connection."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.items = f"http://127.0.0.1:{self.server_port}/v0", {}
        self.on_request = lambda path: False
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def add(self, **fields):
        number = len(self.items) + 1
        self.items[number] = {
            "id": number,
            "by": f"user{number}",
            "time": int(time.time()),
        } | fields
        return self.items[number]

    def post(self, count):
        """New stories, whose titles hold the points that they will get."""
        titles = (f"Gadget {3 * (len(self.items) + 1)} &amp; more" for _ in range(count))
        return [self.add(type="story", title=title, score=1, descendants=0) for title in titles]

    def handle_error(self, request, address):
        """A client that was killed leaves a broken pipe."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.on_request(self.path):
            return
        items = self.server.items
        if self.path == "/v0/newstories.json":
            content = [n for n in reversed(items) if (items[n] or {}).get("type") != "comment"]
        else:
            content = items.get(int(re.fullmatch(r"/v0/item/(\d+)\.json", self.path)[1]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *arguments):
        pass
