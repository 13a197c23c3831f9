#include "check.h"

#include <cstdio>
#include <cstdlib>

void Check(bool ok, const char* what) {
    std::printf("%s: %s\n", what, ok ? "ok" : "FAILED");
    if (!ok) std::exit(1);
}
