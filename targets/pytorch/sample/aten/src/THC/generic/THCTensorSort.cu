// Written by fill_sample.py.
#define THC_GENERIC_FILE "generic/THCTensorSort.cu"
