// Brings a scan and its label map onto the grid of another image. The three may differ in size,
// orientation and file format, since positions are compared in world space.
//
//   dslc run resample.dsl -- -scan t1.nii.gz -labels atlas.nii.gz -grid pet.nrrd \
//       -o-moved_scan t1-on-pet.nii.gz -o-moved_labels atlas-on-pet.nii.gz

input image(3)[] scan ("the volume to resample");
input image<int>(3)[] labels ("its label map");
input image(3)[] grid ("an image whose sizes and geometry the results take");

// After prefiltering, the cubic B-spline passes through the samples instead of smoothing them.
auto F = bspln3 ⊛ mirror(prefilter(scan));

function bool covered(vec3 p) {
    vec3 index = to_index(scan, p);
    return all{ -0.5 <= index[axis] && index[axis] < size(scan)[axis] - 0.5 | axis in 0..<3 };
}

output auto moved_scan = sample(function(vec3 p) = F(p) if covered(p) else 0, grid);

// Labels are names, not amounts, so they are never blended.
output auto moved_labels = sample(function(vec3 p) = nearest(border(labels, 0), p), grid);
