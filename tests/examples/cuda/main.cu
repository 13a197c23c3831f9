__device__ int twice(int);
__device__ int sizes[] = {SIZES};
__global__ void kernel() { sizes[threadIdx.x] = twice(sizes[threadIdx.x]); }

int main() { kernel<<<1, 2>>>(); }
