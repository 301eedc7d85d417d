import numpy as np
import tifffile
from oracles import run, same

stack = np.random.default_rng(0).integers(0, 100, (2, 21, 37, 3))
for code, options in [
    ("u1", {"tile": (16, 16)}),
    ("i1", {"rowsperstrip": 4, "compression": "zlib"}),
    ("i2", {"byteorder": ">", "compression": "zlib", "predictor": True}),
    ("u4", {"planarconfig": "separate"}),
    ("f2", {"planarconfig": "separate", "tile": (16, 32)}),
    ("f8", {"bigtiff": True, "byteorder": ">"}),
]:
    stored = np.moveaxis(stack, 3, 1) if "planarconfig" in options else stack
    tifffile.imwrite("in.tif", stored.astype(code), photometric="rgb", **options)
    run("-stack", "in.tif", "-o", "out.tif")
    same(tifffile.imread("out.tif"), stack, (code, options))

tifffile.imwrite("uneven.tif", stack[0].astype("u1"))
tifffile.imwrite("uneven.tif", stack[0, :5].astype("u1"), append=True)
assert "page 2 differs" in run("-stack", "uneven.tif", status=1)
