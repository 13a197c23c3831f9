// A sample test harness: counts failed checks, and supplies main().
#pragma once

#include <cstdio>

inline int checks = 0;
inline int failures = 0;

inline void verify(bool passed, const char* text, const char* file, int line) {
  ++checks;
  if (!passed && ++failures == 1) std::printf("%s:%d: failed: %s\n", file, line, text);
}

#define VERIFY_IS_EQUAL(a, b) verify((a) == (b), #a " == " #b, __FILE__, __LINE__)
#define VERIFY_IS_APPROX(a, b) verify((a).isApprox(b, 1e-4f), #a " is about " #b, __FILE__, __LINE__)

#define EIGEN_DECLARE_TEST(name)                                              \
  void test_##name();                                                         \
  int main() {                                                                \
    test_##name();                                                            \
    std::printf(#name ": %d of %d checks passed\n", checks - failures, checks); \
    return failures != 0;                                                     \
  }                                                                           \
  void test_##name()
