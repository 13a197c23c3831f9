#pragma once

const char* ComputeCtrs(const int* bins, const float* targets, int size, float prior, float* ctrs);
