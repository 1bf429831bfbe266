/* Built without alignment or unwind tables, so only control flow tells where each function ends. */
#include <error.h>
#include <stdio.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline, used))
int total;

KEPT __attribute__((noreturn)) void die(const char *why) { puts(why); exit(3); }
KEPT void ends_in_own_call(void) { total++; die("own"); }
KEPT int never_mentioned(int n) { return n * total; }

KEPT void ends_in_error(void) { error(1, 0, "fatal"); __builtin_unreachable(); }
KEPT int never_mentioned_either(int n) { return n + total; }

KEPT int goes_on_after_error(void) { error(0, 0, "mild"); return puts("after") + 1; }

void (*volatile give_up)(void);
KEPT void ends_in_unknown_call(void) { give_up(); __builtin_unreachable(); }
KEPT int only_pointed_to(int n) { return n - total; }
int (*handler)(int) = only_pointed_to;

int main(int count, char **words) {
    if (count == 2) ends_in_own_call();
    if (count == 3) ends_in_error();
    if (count == 4) ends_in_unknown_call();
    return goes_on_after_error();
}
