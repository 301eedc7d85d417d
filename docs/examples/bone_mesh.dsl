// The bones of a CT series, as a mesh.
//   dslc run bone_mesh.dsl -- -ct dicom_folder -o bones.stl
import filters;
import measure;
import regions;

input image(3)[] ct ("a DICOM folder, or any other volume");
input real level ("where bone starts, in Hounsfield units") = 300;

auto smooth = filters.gaussian(ct, 0.8);
auto near_bone = regions.dilate(regions.largest(smooth > level), 3);
output auto bones = measure.surface(where(near_bone, smooth, level - 1), level);
