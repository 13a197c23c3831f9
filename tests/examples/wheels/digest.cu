#include "digest.h"

#include <string.h>
#include <zlib.h>

unsigned long digest_crc(const char *text) { return crc32(0, (const Bytef *)text, strlen(text)); }

__global__ void add(int *sum, int byte) { *sum += byte; }

int digest_sum(const char *text) {
    int *sum;
    if (cudaMallocManaged(&sum, sizeof *sum) != cudaSuccess) return -1;
    *sum = 0;
    for (; *text; ++text) add<<<1, 1>>>(sum, *text);
    int result = cudaDeviceSynchronize() == cudaSuccess ? *sum : -1;
    cudaFree(sum);
    return result;
}
