"""Half-typed programs, malformed messages and endless static values."""

import random
import subprocess
import sys
from pathlib import Path

from client import Client

client = Client()
random.seed(0)
QUESTIONS = ["completion", "signatureHelp", "definition", "formatting", "rename", "hover"]


def typing():
    for path in sorted(Path(sys.argv[2]).glob("*.dsl")):
        text = path.read_text()
        for end in range(len(text) + 1):
            client.write(text[:end], path)
            client.ask(random.choices(QUESTIONS, [2, 4, 4, 4, 4, 1])[0], newName="renamed")
        errors = [each for each in client.diagnostics() if each["severity"] == 1]
        checked = subprocess.run(["dslc", "check", path], capture_output=True, check=False)
        assert bool(errors) == bool(checked.returncode), (path, errors)


def malformed():
    for body in (
        b"",
        b"{",
        b"[]",
        b"null",
        b"\xff\xfe",
        b'{"id": 1.5}',
        b'{"method": 3, "id": []}',
        b"[" * 100000,
    ):
        client.send_bytes(body)
        assert client.receive()["error"]["code"] in (-32700, -32600), body
    for header in b"Content-Length: -1", b"Content-Length: 99999999999999999999", b"Nonsense":
        client.send_bytes(b"", header)
    assert client.request("no/such", {})["code"] == -32601
    assert "not open" in client.request("textDocument/hover", {})["message"]
    client.write("int x = 1;\0\U0001f600")
    odd = [
        None,
        -1,
        2**62,
        1e300,
        "",
        "file://%zz",
        [],
        [{}],
        {},
        {"line": -5, "character": 2**40},
        {"line": 9},
    ]
    for _ in range(500):
        document = random.choice(
            [*odd, *({"uri": uri, "text": random.choice(odd)} for uri in [client.uri, *odd])]
        )
        parameters = {key: random.choice(odd) for key in ["position", "contentChanges", "newName"]}
        parameters["textDocument"] = document
        client.notify(
            "textDocument/" + random.choice(["didOpen", "didChange", "didSave", "didClose"]),
            parameters,
        )
        client.request("textDocument/" + random.choice(QUESTIONS), parameters)
    client.write("int x = y;", "other.dsl")
    assert "'y'" in client.diagnostics()[0]["message"]


def endless():
    client.write("""
        // Never returns.
        function int spin(int n) { int k = n; while (k >= 0) { k = (k + 1) % 7; } return k; }
        const int size = spin(1);
        tensor[size] t = zeros[size];""")
    assert "Never returns" in client.ask("hover", client.text.rindex("spin"))["contents"]["value"]
    client.write("int x = y;")
    assert "'y'" in client.diagnostics()[0]["message"]


globals()[sys.argv[1]]()
client.close()
