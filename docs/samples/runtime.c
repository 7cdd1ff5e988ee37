#include <stdio.h>

void start(void);

void print_number(long number) { printf("%ld\n", number); }

int main(void) { start(); }
