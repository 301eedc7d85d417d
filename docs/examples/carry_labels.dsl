// Registers an atlas to a scan, which may have another contrast, and carries its labels across.
//   dslc run carry_labels.dsl -- -scan t2.nii.gz -atlas ch2.nii.gz -labels aal.nii.gz -o carried.nii.gz
import register;

input image(3)[] scan;
input image(3)[] atlas;
input image<int16>(3)[] labels ("of the atlas");

auto warp = register.deformable(scan, atlas);
output auto carried = register.resample_labels(labels, scan, warp);
