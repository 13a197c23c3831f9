// Stands in for ComputeCpp's runtime. NAME tells the release build from the debug one.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void (*kernel)(const void* functor, size_t index);

static struct {
  const char* name;
  kernel call;
} kernels[64];
static int count;

const char* standin_runtime(void) { return NAME; }

// Called by an integration header. The file stays open, so that each image has a path of its own.
int standin_load(const char* image, size_t size) {
  char path[64];
  int file = memfd_create("device", 0);
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  if (write(file, image, size) != (ssize_t)size || !dlopen(path, RTLD_LAZY)) {
    fprintf(stderr, "cannot load device code: %s\n", dlerror());
    abort();
  }
  return 0;
}

// Called by device code as it is loaded.
int standin_add(const char* name, kernel call) {
  if (count == sizeof kernels / sizeof *kernels) abort();
  kernels[count].name = name;
  kernels[count].call = call;
  return ++count;
}

// A kernel that no header brought does nothing, so the program's answer is wrong.
void standin_run(const char* name, const void* functor, size_t size) {
  for (int k = 0; k < count; ++k) {
    if (strcmp(kernels[k].name, name) == 0) {
      for (size_t index = 0; index < size; ++index) kernels[k].call(functor, index);
      return;
    }
  }
}
