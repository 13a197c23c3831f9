extern int count;
static int registered = count += AMOUNT;
