"""`world.py FOLDER COMMAND...`: run the command in a network that holds only our own servers.

Given FOLDER/cert.pem, each name in `HOSTS` answers by HTTP and TLS, and every connection is written
to FOLDER/reached.
"""

import socket
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# Routed to `lo`, yet on no interface: the engine refuses a name for one of its host's addresses.
HOSTS = {
    "listed.test": "198.51.100.1",
    "unlisted.test": "198.51.100.2",
    "model.test": "198.51.100.3",
}


def enter(folder):
    if (interfaces := [name for _, name in socket.if_nameindex()]) != ["lo"]:
        sys.exit(f"This may only run where `lo` is the one interface. Here: {interfaces}")
    hosts = folder / "hosts"
    named = "".join(f"{address} {name}\n" for name, address in HOSTS.items())
    hosts.write_text(f"127.0.0.1 localhost loopback.test\n{named}")
    for command in (
        "ip link set lo up",
        "ip route add local 198.51.100.0/24 dev lo",
        f"mount --bind {hosts} /etc/hosts",
    ):
        subprocess.run(command.split(), check=True)


def serve(folder):
    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"a page\n")

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        def verify_request(self, request, _):
            with (folder / "reached").open("a") as reached:
                print(*request.getsockname(), file=reached)
            return True

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    for port in (80, 443):
        server = Server(("0.0.0.0", port), Page)
        if port == 443:
            server.socket = context.wrap_socket(
                server.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=server.serve_forever, daemon=True).start()


if __name__ == "__main__":
    enter(Path(sys.argv[1]))
    if Path(sys.argv[1], "cert.pem").exists():
        serve(Path(sys.argv[1]))
    sys.exit(subprocess.run(sys.argv[2:], timeout=260).returncode)
