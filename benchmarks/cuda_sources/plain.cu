// A file of plain templated kernels: a tiled matrix product and a stencil, for a few types and sizes.
#include <cstdio>

template <class T, int Tile, int Work> __global__ void NAME_product(const T* a, const T* b, T* c, int n) {
    __shared__ T left[Tile * Work][Tile], right[Tile][Tile * Work];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * Tile * Work, column = blockIdx.x * Tile * Work;
    T sum[Work][Work] = {};
    for (int start = 0; start < n; start += Tile) {
#pragma unroll
        for (int i = 0; i < Work; ++i) {
            left[y + i * Tile][x] = a[(row + y + i * Tile) * n + start + x];
            right[y][x + i * Tile] = b[(start + y) * n + column + x + i * Tile];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < Tile; ++k)
#pragma unroll
            for (int i = 0; i < Work * Work; ++i)
                sum[i / Work][i % Work] += left[y + i / Work * Tile][k] * right[k][x + i % Work * Tile];
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < Work * Work; ++i)
        c[(row + y + i / Work * Tile) * n + column + x + i % Work * Tile] = sum[i / Work][i % Work];
}

template <class T, int Radius> __global__ void NAME_stencil(const T* in, T* out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    T sum = 0;
#pragma unroll
    for (int dy = -Radius; dy <= Radius; ++dy)
#pragma unroll
        for (int dx = -Radius; dx <= Radius; ++dx) sum += in[min(max(y + dy, 0), n - 1) * n + min(max(x + dx, 0), n - 1)];
    out[y * n + x] = sum * T(1.25f);  // first remark
}

template <class T, int Size> static void run(T* a, T* b, T* c, int n) {
    NAME_product<T, 16, Size><<<dim3(n / 16 / Size, n / 16 / Size), dim3(16, 16)>>>(a, b, c, n);
    NAME_stencil<T, Size><<<dim3(n / 16, n / 16), dim3(16, 16)>>>(c, a, n);
}

template <class T> static void run_sizes(void* a, void* b, void* c, int n) {
    run<T, 1>((T*)a, (T*)b, (T*)c, n);
    run<T, 2>((T*)a, (T*)b, (T*)c, n);
    run<T, 4>((T*)a, (T*)b, (T*)c, n);
}

void NAME(void* a, void* b, void* c, int n) {
    run_sizes<float>(a, b, c, n);
    run_sizes<double>(a, b, c, n);
    run_sizes<int>(a, b, c, n);
    std::printf("processed %d values\n", n * n);
}
