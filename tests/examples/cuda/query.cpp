#include <cuda_runtime_api.h>

int main() {
    int version;
    return cudaRuntimeGetVersion(&version);
}
