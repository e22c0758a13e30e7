"""`model.py SCRIPT REQUESTS COMMAND...`: serve a scripted model on loopback while the command runs.

SCRIPT maps each conversation's prompt to its replies, of which the last repeats. The prompt ""
takes all other requests, such as those for a title. Each conversation's requests go to REQUESTS.
"""

import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8399  # free, as each run has its own network


def serve(script, requests):
    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            request = json.loads(body)
            offers_tools = request.get("tools") or '"additional_tools"' in body
            prompt = next(key for key in script if key in body) if offers_tools else ""
            replies, seen = script[prompt], requests[prompt]
            reply = replies[min(len(seen), len(replies) - 1)]
            seen.append(request)
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(reply.replace("@N@", str(sum(map(len, requests.values())))).encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("0.0.0.0", PORT), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()


def main(script_file, requests_file, *command):
    if (interfaces := [name for _, name in socket.if_nameindex()]) != ["lo"]:
        sys.exit(f"An agent may only run where `lo` is the one interface. Here: {interfaces}")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    script = json.loads(Path(script_file).read_text())
    requests = {prompt: [] for prompt in script}
    serve(script, requests)
    try:
        return subprocess.run(command, timeout=280).returncode
    finally:
        Path(requests_file).write_text(json.dumps(requests))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
