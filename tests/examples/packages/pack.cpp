#include <boost/filesystem/path.hpp>
#include <zlib.h>

#ifndef HAVE_MMAP
#error the check did not find mmap
#endif

int main() { return boost::filesystem::path("a.gz").extension().empty() || !zlibVersion(); }
