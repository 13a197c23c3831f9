#include "kernel_registry.h"

static TKernel Kernels[8];

bool RegisterKernel(int id, TKernel kernel) { return (Kernels[id] = kernel) != nullptr; }
TKernel FindKernel(int id) { return Kernels[id]; }
