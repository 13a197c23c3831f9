#pragma once

void BuildBins(int* bins, int size, int binCount);
