// Segments a scan of any size with a 3-D U-Net. Put the model beside this file as unet.onnx, with
// symbolic spatial axes. PyTorch writes it so:
//
//   torch.onnx.export(net, (example,), "unet.onnx", input_names=["x"],
//                     dynamic_axes={"x": {2: "depth", 3: "height", 4: "width"}})
//
//   dslc segment.dsl -o segment
//   ./segment -scan head.nii.gz -o labels.nii.gz

import arrays;
import math;
import "unet.onnx";

input image(3)[] scan ("the volume to segment");
input int multiple ("2 to the power of how often the network halves its input") = 8;

auto voxels = samples(scan);    // the slowest axis first, as in SimpleITK and nnU-Net
auto centred = voxels - mean(voxels);
auto standardised = math.divide_no_nan(centred, sqrt(mean(centred * centred)));

// The way up meets the way down only if every halving is exact.
auto spare = { math.mod(-shape(voxels)[axis], multiple) | axis in 0..<3 };
auto scores = unet.predict([[arrays.pad(standardised, {0, 0, 0}, spare)]])[0];
auto best = argmax(scores, axis=0);

output auto labels = make_image(scan, function(int[3] at) = uint8(best[at[2], at[1], at[0]]));
