// A file that is heavy in CUB: it sorts, scans, reduces and selects, and has one kernel of its own.
#include <cub/cub.cuh>
#include <cstdio>

namespace {

struct IsLarge {
    __device__ bool operator()(float value) const { return value > 0.5f; }
};

template <class Call> void with_scratch(Call call) {
    void* scratch = nullptr;
    size_t bytes = 0;
    call(scratch, bytes);
    cudaMalloc(&scratch, bytes);
    call(scratch, bytes);
    cudaFree(scratch);
}

}  // namespace

__global__ void NAME_fill(float* keys, int* values, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    keys[i] = __sinf(i * 1.25f);  // first remark
    values[i] = i;
}

void NAME(float* keys, float* sorted, int* values, int* moved, int count) {
    NAME_fill<<<(count + 255) / 256, 256>>>(keys, values, count);
    with_scratch([&](void* at, size_t& bytes) {
        cub::DeviceRadixSort::SortPairs(at, bytes, keys, sorted, values, moved, count);
    });
    with_scratch([&](void* at, size_t& bytes) { cub::DeviceScan::ExclusiveSum(at, bytes, moved, values, count); });
    with_scratch([&](void* at, size_t& bytes) { cub::DeviceReduce::Sum(at, bytes, sorted, keys, count); });
    with_scratch([&](void* at, size_t& bytes) {
        cub::DeviceSelect::If(at, bytes, sorted, keys, values, count, IsLarge());
    });
    std::printf("processed %d values\n", count);
}
