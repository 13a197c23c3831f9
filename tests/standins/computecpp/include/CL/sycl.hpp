// Stands in for ComputeCpp's header: as much of SYCL as one-dimensional kernels on buffers need.
#pragma once

#include <cstddef>
#include <typeinfo>

#pragma GCC visibility push(default)
extern "C" {
typedef void (*standin_kernel)(const void* functor, std::size_t index);
int standin_add(const char* name, standin_kernel kernel);
void standin_run(const char* name, const void* functor, std::size_t size);
// Each says which copy of its library was linked.
const char* standin_runtime();
const char* standin_opencl();
}
#pragma GCC visibility pop

namespace cl {
namespace sycl {

namespace access {
enum class mode { read, write, read_write };
}

template <int dimensions>
struct range {
  explicit range(std::size_t size) : size(size) {}
  std::size_t size;
};

template <int dimensions>
struct id {
  operator std::size_t() const { return index; }
  std::size_t index;
};

template <class Name, class Functor>
struct device_entry {
  static void call(const void* functor, std::size_t index) { (*static_cast<const Functor*>(functor))(id<1>{index}); }
  static int added;
};

template <class Name, class Functor>
int device_entry<Name, Functor>::added = standin_add(typeid(Name*).name(), call);

struct handler {
  template <class Name, class Functor>
  void parallel_for(range<1> range, Functor functor) {
#ifdef __SYCL_DEVICE_ONLY__
    (void)&device_entry<Name, Functor>::added;
#else
    standin_run(typeid(Name*).name(), &functor, range.size);
#endif
  }
};

template <class T, int dimensions>
struct buffer {
  buffer(T* data, range<dimensions>) : data(data) {}
  template <access::mode>
  T* get_access(handler&) {
    return data;
  }
  T* data;
};

struct queue {
  template <class Commands>
  void submit(Commands commands) {
    handler handler;
    commands(handler);
  }
};

}  // namespace sycl
}  // namespace cl
