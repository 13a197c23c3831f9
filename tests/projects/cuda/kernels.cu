#include <vector>

__global__ void kernel() {}

int sizes() { return std::vector<int>{SIZES}.back(); }
