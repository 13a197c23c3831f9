// A sample: coefficient-wise operations on a SYCL device, checked against the host.
#include <CL/sycl.hpp>

#include "main.h"

// An enum in a kernel's name is why Eigen includes the integration header after the source.
enum class Operation : int { Sum, Product };

template <Operation operation>
class CoefficientWise;

constexpr int size = EIGEN_TEST_MAX_SIZE;

template <Operation operation>
void evaluate(cl::sycl::queue& queue, int* left, int* right, int* result) {
  using cl::sycl::access::mode;
  const cl::sycl::range<1> range(size);
  cl::sycl::buffer<int, 1> left_buffer(left, range), right_buffer(right, range), result_buffer(result, range);
  queue.submit([&](cl::sycl::handler& handler) {
    auto a = left_buffer.get_access<mode::read>(handler);
    auto b = right_buffer.get_access<mode::read>(handler);
    auto out = result_buffer.get_access<mode::write>(handler);
    handler.parallel_for<CoefficientWise<operation>>(range, [=](cl::sycl::id<1> i) {
      out[i] = operation == Operation::Sum ? a[i] + b[i] : a[i] * b[i];
    });
  });
}

EIGEN_DECLARE_TEST(cxx11_tensor_sycl) {
  int left[size], right[size], sum[size] = {}, product[size] = {};
  for (int i = 0; i < size; ++i) {
    left[i] = i + 1;
    right[i] = 2 * i + 3;
  }
  cl::sycl::queue queue;
  evaluate<Operation::Sum>(queue, left, right, sum);
  evaluate<Operation::Product>(queue, left, right, product);
  for (int i = 0; i < size; ++i) {
    VERIFY_IS_EQUAL(sum[i], left[i] + right[i]);
    VERIFY_IS_EQUAL(product[i], left[i] * right[i]);
  }
}
