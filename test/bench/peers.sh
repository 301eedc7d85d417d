#!/bin/sh
# The table of docs/performance.md: the benchmarks of ../shared/bench beside their peers.
set -u
root=$(cd "$(dirname "$0")/../.." && pwd)
bench=$root/../shared/bench
if [ ! -d "$bench" ]; then
  echo "There is no ../shared/bench, so its programs are not timed."
  exit 0
fi
"$root/.ci/install-packages" libomp-19-dev || exit 1
peers=${DSLC_PEERS:-$root/build/peers}
[ -x "$peers/bin/ispc" ] || micromamba create -y -q -p "$peers" -c conda-forge \
  ispc python=3.12 numpy scipy numba jax onnxruntime || exit 1

status=0
ISPC=$peers/bin/ispc "$bench/run" --runs 7 --need-best 1.3 --floor 0.9 || status=1
ISPC=$peers/bin/ispc "$bench/run" --runs 7 --threads 2 || status=1
tensors() { "$peers/bin/python" "$bench/tensors/run" "$@" || status=1; }
tensors tensors --need 1.2 --floor 0.85
tensors gradients --need 2 --floor 0.9
tensors models --need 2 --floor 0.9
"$peers/bin/python" "$bench/numerics/run" jacobi floyd_warshall product_loops cholesky_loops spmv \
  long_attention --need 1.2 --floor 0.75 || status=1
"$peers/bin/python" "$root/test/bench/Inputs/thread_scaling.py" "$bench/tensors" || status=1
peak=$(mktemp)
clang-19 -O2 -march=native -ffp-contract=fast "$root/test/bench/Inputs/peak.c" -o "$peak" && "$peak" ||
  status=1
rm -f "$peak"
exit $status
