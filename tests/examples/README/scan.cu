#include "scan.h"

__global__ void scan() {}

int tile() { return 128; }
