#pragma once

// A kernel's launcher. Returns CUDA's error, or null.
using TKernel = const char* (*)(const int* bins, const float* targets, int size, float prior, float* ctrs);

bool RegisterKernel(int id, TKernel kernel);
TKernel FindKernel(int id);
