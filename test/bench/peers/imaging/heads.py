"""Recovers known maps of the demo's head under a change of contrast, beside SimpleITK."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import SimpleITK as itk
from scipy import ndimage

sys.path.append(str(Path(__file__).resolve().parents[4] / "stdlib" / "python"))
os.environ.setdefault("DSLC", str(Path("build/bin/dslc").resolve()))

import dslc

itk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
random = np.random.default_rng(1)
HEAD = itk.ReadImage("/usr/share/mricron/templates/ch2.nii.gz", itk.sitkFloat32)
GRID = HEAD.GetSize(), HEAD.GetOrigin(), HEAD.GetSpacing(), HEAD.GetDirection()
CENTRE = HEAD.TransformContinuousIndexToPhysicalPoint([(n - 1) / 2 for n in HEAD.GetSize()])


def field_of(transform):
    field = itk.TransformToDisplacementField(transform, itk.sitkVectorFloat32, *GRID)
    return itk.GetArrayFromImage(field)


def on_head(values):
    image = itk.GetImageFromArray(values, values.ndim > 3)
    image.CopyInformation(HEAD)
    return image


def method_for(initial, share):
    method = itk.ImageRegistrationMethod()
    method.SetMetricAsMattesMutualInformation(32)
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentagePerLevel([10 * share, 3 * share, share], 1)
    method.SetInterpolator(itk.sitkLinear)
    method.MetricUseFixedImageGradientFilterOff()
    method.MetricUseMovingImageGradientFilterOff()
    method.SetShrinkFactorsPerLevel([4, 2, 1])
    method.SetSmoothingSigmasPerLevel([2, 1, 0.5])
    method.SetInitialTransform(initial)
    return method


def affine_by_itk(fixed):
    method = method_for(itk.AffineTransform(np.eye(3).ravel(), [0] * 3, CENTRE), 0.02)
    method.SetOptimizerAsRegularStepGradientDescent(2, 1e-3, 100, gradientMagnitudeTolerance=1e-8)
    method.SetOptimizerScalesFromPhysicalShift()
    return method.Execute(fixed, HEAD)


def deformable_by_itk(fixed):
    method = method_for(itk.BSplineTransformInitializer(fixed, [6] * 3), 0.01)
    method.SetOptimizerAsLBFGSB(1e-8, 30)
    return method.Execute(fixed, HEAD)


def race(name, truth, peer):
    values = itk.GetArrayFromImage(itk.Resample(HEAD, truth))
    other = np.interp(values, [0, 10, 35, 85, 115, 255], [0, 0, 220, 130, 80, 120])
    fixed = on_head(np.float32(other + random.normal(0, 5, other.shape)))
    source = f"""import register; input image(3)[] F; input image(3)[] M;
                 output auto map = register.{name}(F, M);"""
    library = dslc.compile(source, threads=1)
    inputs = {"F": dslc.Image.from_simpleitk(fixed), "M": dslc.Image.from_simpleitk(HEAD)}
    start = time.perf_counter()
    found = library.run(**inputs)["map"]
    middle = time.perf_counter()
    theirs = peer(fixed)
    seconds = middle - start, time.perf_counter() - middle
    if name == "affine":
        ours = field_of(itk.AffineTransform(found["matrix"].ravel(), found["offset"]))
    else:
        ours = found.samples
    fields = np.zeros(3), ours, field_of(theirs)
    errors = [np.linalg.norm(f - field_of(truth), axis=-1)[values > 30].mean() for f in fields]
    print(
        f"{name:<11} off by {errors[0]:.2f} mm at the start; "
        f"dslc {errors[1]:.4f} mm in {seconds[0]:.2f} s, "
        f"SimpleITK {errors[2]:.4f} mm in {seconds[1]:.1f} s: "
        f"{seconds[1] / seconds[0]:.1f} times as fast",
        flush=True,
    )
    return errors[1] <= errors[2] and seconds[1] >= 4 * seconds[0]


def main():
    matrix = np.eye(3) + random.uniform(-0.1, 0.1, (3, 3))
    straight = itk.AffineTransform(matrix.ravel(), random.uniform(-8, 8, 3), CENTRE)
    knots = random.normal(0, 2.5, (3, 6, 7, 6))
    bends = [ndimage.zoom(k, np.divide(GRID[0][::-1], k.shape), mode="nearest") for k in knots]
    bent = itk.DisplacementFieldTransform(on_head(np.stack(bends, -1)))
    results = race("affine", straight, affine_by_itk), race("deformable", bent, deformable_by_itk)
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
