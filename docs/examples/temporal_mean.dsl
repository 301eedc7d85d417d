// The mean over time of an fMRI series, and its temporal signal-to-noise ratio. One executable
// takes a series of any length, on any grid.
//
//   dslc run temporal_mean.dsl -- -bold bold.nii.gz -o-average mean.nii.gz -o-tsnr tsnr.nii.gz

input image(3)[?] bold ("the series");
input int skip ("how many frames to leave out at the start, before the signal is steady") = 0;

int frames = shape(bold[0, 0, 0])[0];
assert(0 <= skip && skip < frames, "cannot skip ", skip, " of ", frames, " frames");

function tensor[?] course(int[3] at) = bold[at][skip..<frames];

output auto average = make_image(bold, function(int[3] at) = mean(course(at)));

function real signal_to_noise(int[3] at) {
    real noise = sqrt(mean([ (x - average[at])^2 | x in course(at) ]));
    return average[at] / noise if noise > 0 else 0;
}
output auto tsnr = make_image(bold, signal_to_noise);
