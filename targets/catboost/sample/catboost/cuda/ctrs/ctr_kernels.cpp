#include "ctr_calcers.h"
#include "kernel/ctr_calcers.cuh"

// Nothing refers to this file, so only whole-archive linking keeps it.
static const bool Registered = RegisterKernel(CtrKernelId, ComputeCtrs);
