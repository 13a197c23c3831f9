int fast() { return 2; }
