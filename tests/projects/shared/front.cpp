extern "C" int state();
extern "C" __attribute__((visibility("default"))) int front() { return state(); }
