// Marks a function that both the CPU code and the CUDA kernels call.
#pragma once

#if defined(__CUDACC__)
#define TEXTCERT_HOST_DEVICE __host__ __device__
#else
#define TEXTCERT_HOST_DEVICE
#endif
