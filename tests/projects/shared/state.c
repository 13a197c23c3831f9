int deep(void);
int total = 2;
int state(void) { return total + deep(); }
