"""Runs the program under test, and reads its files with other people's readers."""

import re
import subprocess
import sys

import numpy as np

RAS_TO_LPS = np.diag([-1.0, -1, 1, 1])


def run(*arguments, status=0):
    """Gives what the program wrote to standard error."""
    result = subprocess.run([sys.argv[1], *arguments], capture_output=True, text=True)
    assert result.returncode == status, (arguments, result.returncode, result.stderr)
    return result.stderr


def same(got, want, what, tolerance=0):
    assert got.shape == want.shape, (what, got.shape, want.shape)
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance, err_msg=str(what))


def oblique(seed):
    """A rotation, unequal spacings and a shift; left-handed for odd seeds."""
    random = np.random.default_rng(seed)
    rotation = np.linalg.qr(random.normal(size=(3, 3)))[0]
    rotation *= np.sign(np.linalg.det(rotation)) * (-1) ** seed
    affine = np.eye(4)
    affine[:3] = np.column_stack([rotation * [0.5, 1.25, 3], random.normal(size=3) * 50])
    return affine


def unu(*arguments):
    return subprocess.run(["teem-unu", *arguments], check=True, capture_output=True).stdout


def read_nrrd(path):
    """The fields, the samples (slowest axis first) and the affine, as Teem understands them."""
    head, body = unu("save", "-f", "nrrd", "-e", "ascii", "-i", path).decode().split("\n\n")
    fields = dict(re.findall(r"^([a-z ]+): (.*)$", head, re.MULTILINE))
    sizes = [int(size) for size in fields["sizes"].split()]
    vectors = re.findall(r"\((.*?)\)", fields["space directions"] + fields["space origin"])
    affine = np.eye(len(vectors))
    affine[:-1] = np.array([vector.split(",") for vector in vectors], float).T
    return fields, np.array(body.split(), float).reshape(sizes[::-1]), affine


def write_lps_nrrd(path, samples, affine):
    """`samples` has three axes of space, slowest first, and perhaps then one of components."""
    vectors = ["({},{},{})".format(*column) for column in affine[:3].T.tolist()]
    kind, direction = ("vector ", "none ") if samples.ndim == 4 else ("", "")
    header = (
        f"NRRD0004\ntype: {'short' if samples.dtype == 'i2' else 'float'}\n"
        f"dimension: {samples.ndim}\nsizes: {' '.join(map(str, samples.shape[::-1]))}\n"
        f"kinds: {kind}domain domain domain\nspace: LPS\n"
        f"space directions: {direction}{' '.join(vectors[:3])}\nspace origin: {vectors[3]}\n"
        f"endian: {sys.byteorder}\nencoding: raw\n\n"
    )
    with open(path, "wb") as file:
        file.write(header.encode() + samples.tobytes())
