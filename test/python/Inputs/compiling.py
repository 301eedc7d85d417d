"""dslc.compile: its options, its errors and its cache."""

import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

import dslc


class Compiling(unittest.TestCase):
    def setUp(self):
        os.chdir(self.enterContext(tempfile.TemporaryDirectory(" with $ and #")))
        self.enterContext(mock.patch.dict(os.environ, DSLC_CACHE_DIR="cache"))

    def test_the_cache_follows_imported_modules(self):
        part = Path("a $b", "part.dsl")
        part.parent.mkdir()
        source = f'import "{part}"; export function int get() = part.value;'
        part.write_text("const int value = 1;")
        time.sleep(0.02)  # a file that may have changed during a build keeps it out of the cache
        first = dslc.compile(source)
        (entry,) = Path("cache").iterdir()
        written = entry.stat().st_ino
        self.assertEqual((dslc.compile(source).get(), entry.stat().st_ino), (1, written))
        part.write_text("const int value = 2;")
        self.assertEqual((dslc.compile(source).get(), first.get()), (2, 1))

        entry.unlink()
        entry.write_text("damaged")
        self.assertEqual(dslc.compile(source).get(), 2)

    def test_a_rebuilt_archive_is_linked_again(self):
        os.environ["LIBRARY_PATH"] = "."
        source = "extern function int32 g(); export function int f() = g();"
        for flags, word in [("rcs", "-lmine"), ("rcsT", "libmine.a")]:
            for value in (1, 2):
                Path("g.c").write_text(f"int g(void) {{ return {value}; }}")
                os.system(f"cc -c g.c && rm -f libmine.a && ar {flags} libmine.a g.o")
                self.assertEqual(dslc.compile(source, options=[word]).f(), value)

    def test_a_rebuilt_library_is_loaded_again(self):
        libraries = []
        for value in (1, 2):
            Path("f.dsl").write_text(f"export function int f() = {value};")
            subprocess.run(["dslc", "f.dsl", "--emit=shared"], check=True)
            libraries += [dslc.load("libf.so"), dslc.load("libf.so")]
        self.assertEqual([library.f() for library in libraries], [1, 1, 2, 2])

    def test_options(self):
        Path("third.dsl").write_text(
            "const vec2 v = [0, 0]; export function real run() = v[1] / 3;"
        )
        library = dslc.compile(
            "third.dsl", define={"v": [5, 1]}, double=True, options=["--prefix=p"]
        )
        self.assertEqual(library.run(), 1 / 3)

    def test_errors_and_warnings_have_the_whole_message(self):
        with self.assertRaises(dslc.CompileError) as caught:
            dslc.compile("export function real f(real x) = y;")
        self.assertRegex(str(caught.exception), r"<stdin>:1:34: error: .*'y'.*\n.*= y;\n.*\^")
        with self.assertRaisesRegex(dslc.CompileError, "cannot read 'absent.dsl'"):
            dslc.compile("absent.dsl")
        for _from_the_cache_too in range(2):
            with self.assertWarnsRegex(
                dslc.CompileWarning, "C cannot have a function named 'free'"
            ):
                self.assertEqual(dslc.compile("export function int free() = 1;").free(), 1)

    def test_without_a_cache_or_a_compiler(self):
        os.environ["DSLC_CACHE_DIR"] = os.devnull
        self.assertEqual(dslc.compile("export function int one() = 1;").one(), 1)
        os.environ["DSLC"] = "./absent"
        with self.assertRaisesRegex(dslc.Error, "cannot find the compiler './absent'"):
            dslc.compile("export function int one() = 1;")


unittest.main()
