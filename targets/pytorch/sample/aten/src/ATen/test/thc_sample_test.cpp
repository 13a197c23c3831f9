#include <cstdio>

#include "THC.h"

static int failures = 0;

static void check(bool ok, const char* what) {
  std::printf("%s: %s\n", what, ok ? "ok" : "FAILED");
  failures += !ok;
}

template <typename Real>
static void checkAdd(const char* what, const char* (*cadd)(Real*, const Real*, int)) {
  const int size = 1000;
  Real self[size], other[size];
  for (int i = 0; i < size; ++i) {
    self[i] = Real(float(i % 61));
    other[i] = Real(float(i % 7 + 1));
  }
  const char* error = cadd(self, other, size);
  if (error) std::puts(error);
  bool ok = !error;
  for (int i = 0; i < size; ++i) ok = ok && float(self[i]) == float(i % 61 + i % 7 + 1);
  check(ok, what);
}

int main() {
  std::printf("MAGMA: %s\n", THC_hasMagma() ? "on" : "off");
  const unsigned char mask[] = {1, 0, 3, 0, 1};
  check(THCudaByteTensor_maskCount(mask, 5) == 3, "the tree's own per-type file");
  check(THC_roundToHalf(2049.0f) == 2048.0f, "rounding to half");
  if (failures) return 1;
  if (!THC_hasDevice()) {
    std::puts("no GPU: the kernels were not run");
    return 77;
  }
  checkAdd("Byte on the GPU", THCudaByteTensor_cadd);
  checkAdd("Char on the GPU", THCudaCharTensor_cadd);
  checkAdd("Short on the GPU", THCudaShortTensor_cadd);
  checkAdd("Int on the GPU", THCudaIntTensor_cadd);
  checkAdd("Long on the GPU", THCudaLongTensor_cadd);
  checkAdd("Half on the GPU", THCudaHalfTensor_cadd);
  checkAdd("Float on the GPU", THCudaFloatTensor_cadd);
  checkAdd("Double on the GPU", THCudaDoubleTensor_cadd);
  return failures != 0;
}
