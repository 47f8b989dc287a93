#include "cuda/launch.cuh"
#include "cuda/lstm_read_kernel.hpp"
#include "cuda/reduce_kernel.hpp"

TEXTCERT_GPU_KERNEL(textcert::cuda::PlanLstm);
TEXTCERT_GPU_KERNEL(textcert::cuda::ReadNarrowLstm);
TEXTCERT_GPU_KERNEL(textcert::cuda::ReadWideLstm);
TEXTCERT_GPU_KERNEL(textcert::cuda::ReduceMargins);
