#include "ctr_calcers.h"

TKernel CtrCalcer() { return FindKernel(CtrKernelId); }
