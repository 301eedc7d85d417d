"""A small client of `dslc lsp`."""

import json
import os
import subprocess
from pathlib import Path


class Client:
    def __init__(self):
        command = [os.environ.get("DSLC", "dslc"), "lsp"]
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.count = self.version = 0
        self.uri = self.text = self.published = None
        self.request("initialize", {"capabilities": {}})

    def send_bytes(self, body, header=None):
        self.server.stdin.write((header or b"Content-Length: %d" % len(body)) + b"\r\n\r\n" + body)
        self.server.stdin.flush()

    def notify(self, method, parameters, **more):
        self.send_bytes(
            json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters, **more}).encode()
        )

    def receive(self):
        header = self.server.stdout.readline()
        assert header, f"the server ended with {self.server.wait()} on:\n{self.text}"
        self.server.stdout.readline()
        message = json.loads(self.server.stdout.read(int(header.split(b":")[1])))
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published = message["params"]
        return message

    def request(self, method, parameters):
        self.count += 1
        self.notify(method, parameters, id=self.count)
        while (message := self.receive()).get("id") != self.count:
            pass
        return message["result"] if "result" in message else message["error"]

    def write(self, text, path="typed.dsl"):
        uri, self.text, self.version = Path(path).absolute().as_uri(), text, self.version + 1
        document = {"uri": uri, "version": self.version}
        if uri == self.uri:
            self.notify(
                "textDocument/didChange",
                {"textDocument": document, "contentChanges": [{"text": text}]},
            )
        else:
            self.notify("textDocument/didOpen", {"textDocument": {**document, "text": text}})
        self.uri = uri

    def ask(self, question, offset=None, **more):
        lines = self.text[:offset].split("\n")
        position = {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}
        return self.request(
            f"textDocument/{question}",
            {"textDocument": {"uri": self.uri}, "position": position, **more},
        )

    def diagnostics(self):
        """The first that are published for the latest text."""
        while not self.published or self.published.get("version") != self.version:
            self.receive()
        return self.published["diagnostics"]

    def close(self):
        self.request("shutdown", None)
        self.notify("exit", None)
        self.server.communicate()
        assert self.server.returncode == 0
