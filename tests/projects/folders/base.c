int lower(void);
int base(void) { return lower(); }
