#pragma once

#include <cuda_fp16.h>

float THC_roundToHalf(float value);
