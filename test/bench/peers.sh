#!/bin/sh
# The tables of docs/performance.md: programs beside their peers, which must give the same results.
#
# usage: peers.sh [images|tensors|networks|imaging|gpu]...     by default, all
set -u
root=$(cd "$(dirname "$0")/../.." && pwd)
bench=$root/test/bench/peers
kept=${DSLC_PEERS:-$root/build/peers}
python=$kept/tools/bin/python
export DSLC="${DSLC:-$root/build/bin/dslc}" PYTHONDONTWRITEBYTECODE=1

# provide FOLDER PACKAGE...
provide() {
  folder=$1
  shift
  [ -d "$folder" ] || micromamba create -y -q -p "$folder" -c conda-forge python=3.12 "$@" || exit 1
}

status=0
try() { "$@" || status=1; }

make_images() {
  [ -d "$kept/images/noisy" ] || /usr/bin/python3 "$bench/images/make_data.py" "$kept/images" || exit 1
}

gpu() {
  make_images
  try "$python" "$bench/gpu.py" "$kept/images"
}

images() {
  "$root/.ci/install-packages" libomp-19-dev || exit 1
  make_images
  for threads in 1 2; do
    try env ISPC="$kept/tools/bin/ispc" "$python" "$bench/images/run.py" --data "$kept/images" \
      --runs 7 --threads $threads --need-best 1
  done
  echo "With noise in the head's background:"
  try env ISPC="$kept/tools/bin/ispc" "$python" "$bench/images/run.py" --data "$kept/images/noisy" \
    --runs 7 --need-best 1 curvature mip shaded
}

tensors() {
  for group in tensors gradients kernels training further; do
    try "$python" "$bench/tensors/run.py" $group --need 1
  done
  try "$python" "$bench/tensors/threads.py"
  try clang-19 -O2 -march=native -ffp-contract=fast "$bench/../Inputs/peak.c" -o "$kept/peak"
  try "$kept/peak"
}

networks() {
  if [ ! -d "$kept/models" ]; then
    provide "$kept/exporters" pytorch-cpu torchvision onnx onnxscript 'onnxruntime=*=*cpu' skl2onnx \
      onnxmltools xgboost lightgbm catboost scikit-learn
    "$kept/exporters/bin/python" "$bench/networks/make.py" "$kept/unfinished" || exit 1
    mv "$kept/unfinished" "$kept/models"
  fi
  for group in vision sequences narrow tables; do
    try "$python" "$bench/networks/run.py" "$kept/models" $group
  done
  try "$python" "$bench/networks/run.py" --free-sizes "$kept/models" free
  try "$python" "$bench/networks/costs.py" "$kept/models"
}

imaging() {
  try "$python" "$bench/imaging/run.py" --need 1
  try "$python" "$bench/imaging/scaling.py"
  try "$python" "$bench/imaging/heads.py"
}

provide "$kept/tools" ispc numpy scipy numba jax 'onnxruntime=*=*cpu' scikit-image simpleitk
[ $# -gt 0 ] || set -- images tensors networks imaging gpu
for part in "$@"; do
  case $part in
    images | tensors | networks | imaging | gpu) $part ;;
    *) echo "peers.sh: there is no part '$part'" >&2 && exit 2 ;;
  esac
done
exit $status
