#pragma once

#include <catboost/cuda/cuda_lib/kernel_registry.h>

constexpr int CtrKernelId = 3;

// Null unless ctr_kernels.cpp was linked in.
TKernel CtrCalcer();
