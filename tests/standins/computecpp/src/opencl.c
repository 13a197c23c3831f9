// Stands in for an OpenCL loader. NAME tells one copy from another.
const char* standin_opencl(void) { return NAME; }
