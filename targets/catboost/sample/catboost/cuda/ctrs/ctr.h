#pragma once

// The smoothed mean target of the earlier rows in each row's bin, computed on the host.
void ComputeCtrsOnHost(const int* bins, const float* targets, int size, float prior, float* ctrs);
