#!/usr/bin/env bash
# gpu-check.sh [NAME…]: checks every GPU kernel against the CPU, and times it against one core and against PyTorch.
# Needs CMake and a CUDA toolkit, but no Node, network or data. Without PyTorch that column stays empty.
set -euo pipefail
cd "$(dirname "$0")/.."
build=build-gpu
python=${PYTHON:-python3}
names=("$@")
[ $# -gt 0 ] || mapfile -t names < <(basename -s .cpp test/gpu/*.cpp)

cmake -S . -B $build --log-level=WARNING -DTEXTCERT_CUDA=ON -DTEXTCERT_GPU_CHECKS=ON -DCMAKE_CUDA_ARCHITECTURES=native
cmake --build $build --parallel "$(nproc)" --target "${names[@]/#/check-}" > $build/build.log || { cat $build/build.log; exit 1; }

status=0
: > $build/results.tsv
for name in "${names[@]}"; do
  "$build/check-$name" | tee -a $build/results.tsv || status=1
  if "$python" -c 'import torch' 2> /dev/null; then
    "$python" "bench/peers/gpu_$name.py" | tee -a $build/results.tsv || status=1
  fi
done

echo
grep -m1 'model name' /proc/cpuinfo || true
awk -F'\t' '
  function ratio(a, b) { return b ? sprintf("%.1f", a / b) : "" }
  $1 == "rate" { if (!seen[$2]++) order[rows++] = $2; rate[$2, $3] = $4 }
  END {
    print "| a second | GPU | one core | ratio | PyTorch | ratio |\n| --- | --- | --- | --- | --- | --- |"
    for (row = 0; row < rows; row++) {
      what = order[row]; gpu = rate[what, "gpu"]; cpu = rate[what, "cpu"]; torch = rate[what, "torch"]
      printf "| %s | %.3g | %.3g | %s | %s | %s |\n", what, gpu, cpu, ratio(gpu, cpu), torch ? sprintf("%.3g", torch) : "", ratio(gpu, torch)
    }
  }' $build/results.tsv
[ $status = 0 ] && echo "Every check passed." || echo "A check FAILED."
exit $status
