// Frangi's vesselness at one scale: near 1 in bright tubes, and near 0 in sheets, blobs and flat
// regions. The scale is about one voxel; blur the scan first (blur.dsl) to find wider vessels.
//
//   dslc run vesselness.dsl -- -scan angiogram.nii.gz -contrast 50 -o vessels.nii.gz

input image(3)[] scan ("a volume with bright vessels");
input real contrast ("the size of a Hessian that counts as structure rather than noise");

function real vesselness(mat3 hessian) {
    // In a bright tube two eigenvalues are very negative, and the greatest is the least in size.
    real[3] λ = evals(hessian);
    if (λ[1] >= 0 || |λ[0]| > |λ[1]|) { return 0; }
    real roundness = (λ[1] / λ[2])^2;          // 1 in a tube, 0 in a sheet
    real blobness = λ[0]^2 / (λ[1] * λ[2]);    // 0 in a tube, 1 in a blob
    real strength = (|hessian| / contrast)^2;
    return (1 - exp(-2 * roundness)) * exp(-2 * blobness) * (1 - exp(-strength / 2));
}

// A function of tensors applies to a field point by point, and gives a field.
auto F = bspln5 ⊛ clamp(scan);
output auto vessels = sample(vesselness(∇⊗∇F), scan);
