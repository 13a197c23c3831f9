int base(void);
int two(void) { return base() + 1; }
