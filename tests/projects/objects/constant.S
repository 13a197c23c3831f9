#define VALUE 3000
    .data
    .globl constant
constant:
    .long VALUE
    .section .note.GNU-stack, "", %progbits
