#pragma once

unsigned long digest_crc(const char *text);
// The sum of the bytes, worked out on the GPU, or -1 if there is none.
int digest_sum(const char *text);
