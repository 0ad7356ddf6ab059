"""A server on loopback that speaks the chat API, and answers by a rule."""

import json
import math
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._reply(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if server.key and self.headers["Authorization"] != f"Bearer {server.key}":
            return self._reply(401, {"error": "wrong key"})
        if server.failures:
            return self._reply(server.failures.pop(), {"error": "busy"})
        if "logprobs" in body and not server.has_logprobs:
            return self._reply(400, {"error": "logprobs are not supported"})
        text, claim = (
            line.partition(": ")[2] for line in body["messages"][-1]["content"].splitlines()
        )
        server.asked.append((text, claim))
        yes = server.rule(text, claim)
        choice = {"message": {"content": "Yes." if yes > 0.5 else "No."}}
        if "logprobs" in body:
            words = {" Yes": yes / 2, "no": (1 - yes) / 2, "Not": 0.5}
            likeliest = [{"token": word, "logprob": math.log(p)} for word, p in words.items()]
            choice["logprobs"] = {"content": [{"top_logprobs": likeliest}]}
        return self._reply(200, {"choices": [choice]})

    def _reply(self, status, content):
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


@contextmanager
def chat_server(rule):
    """`rule` gives the probability of yes for a text and a claim."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.rule, server.asked, server.failures = rule, [], []
    server.key, server.has_logprobs, server.models = None, True, ["reader"]
    server.url = f"http://127.0.0.1:{server.server_port}/v1"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
