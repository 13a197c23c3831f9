#include "ctr_bins_builder.h"

void BuildBins(int* bins, int size, int binCount) {
    for (int row = 0; row < size; ++row) bins[row] = (row * row + row / 3) % binCount;
}
