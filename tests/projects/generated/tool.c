#include <stdio.h>

int main(int argc, char **argv) { printf("#define SIX %s\n", argv[argc - 1]); }
