#include "ctr.h"

#include <map>

void ComputeCtrsOnHost(const int* bins, const float* targets, int size, float prior, float* ctrs) {
    std::map<int, float> sums, counts;
    for (int row = 0; row < size; ++row) {
        ctrs[row] = (sums[bins[row]] + prior) / ++counts[bins[row]];
        sums[bins[row]] += targets[row];
    }
}
