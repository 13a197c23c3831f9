// Eigen's fixed-size matrices inside a kernel, checked against the same code on the host.
#include <CL/sycl.hpp>
#include <Eigen/Dense>
#include <vector>

#include "main.h"

using Matrix = Eigen::Matrix3f;
constexpr int count = 64;
constexpr int entries = Matrix::SizeAtCompileTime;

class Solve;

inline Matrix solve(const Matrix& a) {
  const Matrix normal = a.transpose() * a + Matrix::Identity();
  return normal.inverse() * a.transpose();
}

EIGEN_DECLARE_TEST(matrix_sycl) {
  std::vector<float> inputs(count * entries), outputs(count * entries);
  for (int i = 0; i < count * entries; ++i) inputs[i] = float(i * i % 23 - 11) / 8;
  {
    using cl::sycl::access::mode;
    const cl::sycl::range<1> size(inputs.size());
    cl::sycl::buffer<float, 1> input_buffer(inputs.data(), size), output_buffer(outputs.data(), size);
    cl::sycl::queue().submit([&](cl::sycl::handler& handler) {
      auto in = input_buffer.get_access<mode::read>(handler);
      auto out = output_buffer.get_access<mode::write>(handler);
      handler.parallel_for<Solve>(cl::sycl::range<1>(count), [=](cl::sycl::id<1> id) {
        const std::size_t start = std::size_t(id) * entries;
        Matrix a;
        for (int i = 0; i < entries; ++i) a(i) = in[start + i];
        const Matrix answer = solve(a);
        for (int i = 0; i < entries; ++i) out[start + i] = answer(i);
      });
    });
  }
  for (int start = 0; start < count * entries; start += entries) {
    const Matrix expected = solve(Matrix::Map(&inputs[start]));
    VERIFY_IS_APPROX(Matrix::Map(&outputs[start]), expected);
  }
}
