#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static int check_ticket_number(int number) {
    assert(number < 1000);
    return number;
}

int main(void) {
    char line[80];
    return fgets(line, sizeof line, stdin) && check_ticket_number(atoi(line));
}
