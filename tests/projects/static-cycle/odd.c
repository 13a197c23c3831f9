int even(int);
int zero(void);
int odd(int n) { return n ? even(n - 1) : zero(); }
