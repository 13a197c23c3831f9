#include <pybind11/pybind11.h>

#include "digest.h"

PYBIND11_MODULE(_core, module) {
    module.def("crc", digest_crc);
    module.def("gpu_sum", digest_sum);
}
