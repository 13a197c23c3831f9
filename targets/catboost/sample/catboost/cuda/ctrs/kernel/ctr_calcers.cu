#include "ctr_calcers.cuh"

// Device code can call this only with the project's --expt-relaxed-constexpr.
constexpr float Smooth(float sum, int count, float prior) { return (sum + prior) / (count + 1); }

__global__ void CtrKernel(const int* bins, const float* targets, int size, float prior, float* ctrs) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= size) return;
    float sum = 0;
    int count = 0;
    for (int earlier = 0; earlier < row; ++earlier) {
        if (bins[earlier] != bins[row]) continue;
        sum += targets[earlier];
        ++count;
    }
    ctrs[row] = Smooth(sum, count, prior);
}

template <typename T>
static T* Upload(const T* host, int size) {
    T* device = nullptr;
    const size_t bytes = size * sizeof(T);
    if (cudaMalloc(&device, bytes) == cudaSuccess) cudaMemcpy(device, host, bytes, cudaMemcpyDefault);
    return device;
}

const char* ComputeCtrs(const int* bins, const float* targets, int size, float prior, float* ctrs) {
    int* deviceBins = Upload(bins, size);
    float* deviceTargets = Upload(targets, size);
    float* deviceCtrs = Upload(ctrs, size);
    CtrKernel<<<(size + 127) / 128, 128>>>(deviceBins, deviceTargets, size, prior, deviceCtrs);
    cudaMemcpy(ctrs, deviceCtrs, size * sizeof(float), cudaMemcpyDefault);
    cudaFree(deviceBins);
    cudaFree(deviceTargets);
    cudaFree(deviceCtrs);
    cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
