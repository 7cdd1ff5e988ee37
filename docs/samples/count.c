static int total;

int count(void) { return ++total; }
