int plugin() { return 0; }
