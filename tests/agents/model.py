"""`model.py SCRIPT REQUESTS COMMAND...`: serve a scripted model on loopback while the command runs.

SCRIPT maps each conversation's prompt to its replies, of which the last repeats. The prompt ""
takes all other requests, such as those for a title. Each conversation's requests go to REQUESTS.
"""

import json
import os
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


def use_own_tmp(*needed):
    """Codex keeps sockets in /tmp whatever TMPDIR says, where the user's own Codex has its."""
    kept = {path.parts[2] for path in map(Path, needed) if Path("/tmp") in path.parents}
    here, shared = Path.cwd(), os.open("/tmp", os.O_PATH)
    subprocess.run(["mount", "-t", "tmpfs", "none", "/tmp"], check=True)
    for name in kept:
        Path("/tmp", name).mkdir()
        bind = ["mount", "--no-canonicalize", "--rbind", f"/proc/self/fd/{shared}/{name}"]
        subprocess.run([*bind, f"/tmp/{name}"], check=True, pass_fds=[shared])
    os.chdir(here)


def main(script_file, requests_file, *command):
    if (interfaces := [name for _, name in socket.if_nameindex()]) != ["lo"]:
        sys.exit(f"An agent may only run where `lo` is the one interface. Here: {interfaces}")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    use_own_tmp(script_file, __file__, sys.prefix, sys.base_prefix)
    script = json.loads(Path(script_file).read_text())
    requests = {prompt: [] for prompt in script}
    serve(script, requests)
    try:
        return subprocess.run(command, timeout=280).returncode
    finally:
        Path(requests_file).write_text(json.dumps(requests))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
