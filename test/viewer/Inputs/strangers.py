"""Requests that the server must refuse."""

import http.client
import json
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

Path("a.dsl").write_text("output int x = 1;")
with subprocess.Popen(
    ["dslc", "view", "a.dsl", "--no-browser"], stdout=subprocess.PIPE, text=True
) as server:
    address = urlsplit(server.stdout.readline().strip())
    root = address.path

    def ask(path, body=None, **headers):
        connection = http.client.HTTPConnection(address.netloc)
        connection.request("POST" if body else "GET", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read()

    def state_with(key):
        for _ in range(3000):
            if key in (state := json.loads(ask(root + "state")[1])):
                return state[key]
            time.sleep(0.02)
        sys.exit(f"no {key} in {state}")

    try:
        state_with("program")
        assert (
            ask(root + "command", '["run", "1", "-1"]', Origin=f"http://{address.netloc}")[0] == 200
        )
        plane = f"{root}plane?memory={state_with('outputs')['number']}&columns=1&length=4"
        assert ask(plane + "&rows=1") == (200, b"\1\0\0\0")
        for status, found in [
            (403, ask("/")),
            (403, ask("/state")),
            (403, ask("/" + "0" * 32 + "/state")),
            (403, ask(root + "state", Host=f"other.test:{address.port}")),
            (403, ask(root + "command", '["stop"]', Origin="http://other.test")),
            (403, ask(root, Origin="null")),
            (404, ask(root + "../dslc-view")),
            (404, ask(root + "%2e%2e/dslc-view")),
            (404, ask(root + "output/../a.dsl")),
            (400, ask(root + "command", '["write", "1", "x", "unasked.npy"]')),
            (400, ask(root + "command", "[" * 1000000)),
            (416, ask(plane + "&rows=1&start=1")),
            (416, ask(plane + f"&rows=3&rowStep={2**63}")),
            (409, ask(root + "output.npy?serial=0&output=x")),
        ]:
            assert found[0] == status, (status, found)
        listening = f"{socket.htonl(0x7F000001):08X}:{address.port:04X} 00000000:0000 0A"
        assert listening in Path("/proc/net/tcp").read_text()
        second = subprocess.run(
            ["dslc", "view", "a.dsl", "--no-browser", f"--port={address.port}"],
            capture_output=True,
            text=True,
            timeout=30,
            check=False,
        )
        assert f"cannot listen on port {address.port}" in second.stderr
    finally:
        server.terminate()
