// Fits a diffusion tensor in each voxel, and colours it by its main direction.
//   dslc run tensor_colours.dsl -- -series dwi.nii.gz -gradients dwi.bvec -o colours.png
import diffusion;
import measure;

input image(3)[?] series;
input diffusion.Gradients gradients;

auto signal = make_image(series, function(auto at) = max(series[at]));
auto head = signal > measure.otsu(signal);
auto all_colours = diffusion.colours(diffusion.fit_tensor(series, gradients));
output auto colours = make_image(head, function(auto at) = head[at] * all_colours[at]);
