#include "cuda/cnn_score_kernel.hpp"
#include "cuda/cnn_table_kernels.hpp"
#include "cuda/launch.cuh"
#include "cuda/lstm_read_kernel.hpp"
#include "cuda/reduce_kernel.hpp"

TEXTCERT_GPU_KERNEL(textcert::cuda::MakeStamps);
TEXTCERT_GPU_KERNEL(textcert::cuda::MakeMap);
TEXTCERT_GPU_KERNEL(textcert::cuda::PlanCnn);
TEXTCERT_GPU_KERNEL(textcert::cuda::ScoreCnn);
TEXTCERT_GPU_KERNEL(textcert::cuda::PlanLstm);
TEXTCERT_GPU_KERNEL(textcert::cuda::ReadNarrowLstm);
TEXTCERT_GPU_KERNEL(textcert::cuda::ReadWideLstm);
TEXTCERT_GPU_KERNEL(textcert::cuda::ReduceMargins);
