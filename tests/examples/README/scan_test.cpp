#include "scan.h"

int main() { return tile() != 128; }
