"""Functions that are not exported, the standard modules, and the ways in which arrays pass."""

import contextlib
import io
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import PIL.Image
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import dslc

KIT = dslc.compile("""
    struct Line { real slope; real offset; }
    // Twice the value.
    function auto twice(auto x) = x + x;
    function E dot<E,n>(tensor<E>[n] a, tensor<E>[n] b, E more = 0) = a • b + more;
    function auto along(auto x, const int axis = 0) = sum(x, axis=axis);
    function auto cross(auto a, auto b) = a × b;
    function auto said(const string text, const auto E) = (text, E(1) / E(3));
    function real at(Line line, real x) = line.slope * x + line.offset;
    function auto last<E>(E[] all) = all[length(all) - 1];
    export function tensor[n] turned<n>(tensor[n] a) = [ a[n - 1 - i] | i in 0..<n ];
    export function void count(int n) { foreach (int i in 0..<n) { print(i, " é\\n"); } }
    export function real spin(real x) { real y = x; while (y > 0) { y = 1 + sin(y)^2; } return y; }
    export function real nest(int n) {
        real y = 0;
        foreach (int i in 0..<n) { foreach (int j in 0..<n) { y = sin(y + j); } }
        return y;
    }
""")
random = np.random.default_rng(0)


class Calling(unittest.TestCase):
    def test_types_and_ranks_choose_the_code_but_sizes_do_not(self):
        with mock.patch("subprocess.run", wraps=subprocess.run) as runs:
            KIT.twice(np.zeros(1))
            before = runs.call_count
            assert_array_equal(KIT.twice(np.arange(5.0)), 2 * np.arange(5))
            self.assertEqual(runs.call_count, before)
        for value in (
            np.ones((2, 3), np.int16),
            np.ones(2, np.complex64),
            np.float64(1),
            3,
            0.5,
            [1, 2],
        ):
            found = KIT.twice(value)
            found = dslc.as_complex(found) if np.iscomplexobj(value) else found
            assert_array_equal(found, 2 * np.asarray(value))
        self.assertEqual(KIT.twice(np.ones(2, np.int16)).dtype, np.int16)

    def test_parameters(self):
        a = np.array([1 / 3, 1])
        self.assertEqual(KIT.dot(a, b=a, more=0.1), a @ a + 0.1)
        assert_array_equal(KIT.along(np.ones((2, 3)), axis=1), [3, 3])
        assert_array_equal(KIT.along(np.ones((2, 3))), [2, 2, 2])
        assert_array_equal(KIT.cross(np.eye(3)[0], np.eye(3)[1]), [0, 0, 1])
        self.assertEqual(KIT.cross(np.eye(2)[0], np.eye(2)[1]), 1)
        self.assertEqual(KIT.said('"); a\\\n', np.float64), ('"); a\\\n', 1 / 3))
        self.assertEqual(KIT.at({"slope": 2, "offset": 1}, 3), 7)
        self.assertEqual(KIT.last([1, 2, 7]), 7)
        self.assertIn("Twice the value.", KIT.twice.__doc__)

    def test_errors(self):
        for error, text, call in [
            (TypeError, "lacks the argument 'b'", lambda: KIT.dot([1])),
            (TypeError, "has no argument 'y'", lambda: KIT.twice(y=1)),
            (TypeError, "'x' cannot be a dict", lambda: KIT.twice({})),
            (dslc.CompileError, "string", lambda: KIT.cross("a", 1)),
            (dslc.RunError, "2", lambda: KIT.dot(np.ones(2), np.ones(3))),
            (AttributeError, "no function 'thrice'", lambda: KIT.thrice),
            (AttributeError, "no standard module 'filter'", lambda: dslc.modules.filter),
        ]:
            with self.subTest(text), self.assertRaisesRegex(error, text):
                call()

    def test_modules(self):
        values = random.random((9, 10, 11), np.float32)
        scan = dslc.Image(values, [1, 2, 3], 2 * np.eye(3), "RAS")
        smooth = dslc.modules.filters.gaussian(scan, 2)
        assert_allclose(smooth, ndimage.gaussian_filter(values, 1), atol=1e-5)
        self.assertEqual((smooth.space, smooth.origin.tolist()), ("RAS", [1, 2, 3]))
        assert_allclose(
            dslc.modules.filters.gaussian(values[0], 1),
            ndimage.gaussian_filter(values[0], 1),
            atol=1e-5,
        )
        assert_allclose(
            dslc.modules.measure.percentiles(scan, [5, 50]), np.percentile(values, [5, 50])
        )
        q, r = dslc.modules.linalg.qr(matrix := random.random((4, 3)))
        assert_allclose(q @ r, matrix)
        self.assertIn("gaussian", dir(dslc.modules.filters))

    def test_pickling(self):
        subprocess.run(
            ["dslc", "-", "--emit=shared", "-o", "libone.so"],
            input=b"export function int one() = 1;",
            check=True,
        )
        functions = KIT.twice, KIT.turned, dslc.modules.arrays.cumsum, dslc.load("libone.so").one
        script = "import pickle, sys; f = pickle.load(sys.stdin.buffer)\n"
        script += "print(*(g([1, 2]) for g in f[:3]), f[3]())"
        said = subprocess.check_output(
            [sys.executable, "-c", script], input=pickle.dumps(functions), cwd="/"
        )
        self.assertEqual(said, b"[2. 4.] [2. 1.] [1. 3.] 1\n")


class Arrays(unittest.TestCase):
    def test_dlpack_takes_no_copy(self):
        array = np.arange(4, dtype=np.float32)

        class Foreign:
            def __dlpack__(self, **options):
                return array.__dlpack__(**options)

        assert_array_equal(KIT.turned(Foreign()), array[::-1])
        assert_array_equal(KIT.twice(Foreign()), 2 * array)
        self.assertTrue(np.shares_memory(dslc.Image(Foreign()).samples, array))
        self.assertTrue(np.shares_memory(np.from_dlpack(dslc.Image(array)), array))

    def test_out(self):
        a, out = np.arange(40, dtype=np.float32), np.zeros(40, np.float32)
        self.assertIs(KIT.turned(a, out=out), out)
        assert_array_equal(out, a[::-1])
        assert_array_equal(KIT.turned(out, out=out), a)
        assert_array_equal(KIT.twice(a, out=np.zeros(80)[::2]), 2 * a)
        for wrong in np.zeros(3, np.float32), np.zeros(40, np.int32):
            with self.assertRaisesRegex(ValueError, r"'out' must hold float32 of shape \(40,\)"):
                KIT.turned(a, out=wrong)

    def test_an_image_indexes_and_shows(self):
        def picture(image):
            return np.asarray(PIL.Image.open(io.BytesIO(image._repr_png_())))

        samples = np.zeros((8, 8, 4))
        samples[6:] = 1
        scan = dslc.Image(samples, directions=np.diag([2, 1, 1]), space="LPS")
        self.assertEqual((scan.shape, scan[7, 0, 0], scan[6:].sum()), ((8, 8, 4), 1, 64))
        self.assertEqual(picture(scan).shape, (256, 3 * 256 + 8))
        self.assertEqual(picture(scan)[[0, -1], -1].tolist(), [255, 0])  # superior is up
        self.assertEqual(picture(dslc.Image(random.random((3, 6, 3)), dim=2)).shape, (256, 512, 3))
        self.assertEqual(picture(dslc.Image(np.full((2, 2), np.nan))).max(), 0)


class Watching(unittest.TestCase):
    def test_print_reaches_python(self):
        with contextlib.redirect_stdout(io.StringIO()) as out:
            KIT.count(3000)
            dslc.compile('print("program");').run()
            thread = threading.Thread(target=KIT.count, args=[1])
            thread.start()
            thread.join()
        self.assertEqual(out.getvalue(), "".join(f"{i} é\n" for i in range(3000)) + "program0 é\n")

    def test_ctrl_c_stops_any_long_work(self):
        Path("endless.dsl").write_text("""
            strand S(int i) { output real x = i; update { x = sin(x); if (i < 60) { stabilize; } } }
            create_array { S(i) | i in 0..<64 }""")
        endless = dslc.compile("endless.dsl", threads=2)
        for call in lambda: KIT.spin(1), lambda: KIT.nest(10**6), endless.run:
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            with self.assertRaises(KeyboardInterrupt):
                call()
        self.assertEqual(KIT.spin(-1), -1)

    def test_long_work_shows_progress(self):
        with (
            mock.patch.dict(sys.modules, ipykernel=None),
            contextlib.redirect_stderr(io.StringIO()) as err,
        ):

            def stop_when_shown():
                while "elapsed" not in err.getvalue():
                    time.sleep(0.05)
                os.kill(os.getpid(), signal.SIGINT)

            threading.Thread(target=stop_when_shown, daemon=True).start()
            with self.assertRaises(KeyboardInterrupt):
                KIT.spin(1)
        self.assertRegex(err.getvalue(), r"^\r0:0\d elapsed.*\r +\r$")


signal.signal(signal.SIGINT, signal.default_int_handler)
unittest.main()
