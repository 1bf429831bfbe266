/* Two releases. Each function whose name begins with `edits` differs in one small way. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEPT __attribute__((noinline))
#ifdef SECOND
#define OR(first, second) second
#else
#define OR(first, second) first
#endif
#define FIFTY "It is a long way to the end of this string, I see "

#ifdef SECOND
int spare[300] = {1};
KEPT int only_new(const char *name) {
    if (strchr(name, '/')) perror("a name may not hold a slash");
    return spare[rand() % 300]++;
}
#else
KEPT int only_old(int code) { return code > 4097 ? system("shutdown now") + 3 : getchar() * 5; }
#endif

int opened, closed;
char version[] = OR("gate 2.7.5", "gate 2.8.1"), greeting[] = "good day";
static const short squares[] = {10, 1001, 4, 9, 16, 25, 36, 49, 64, 81, 100, OR(121, 122)};
static const short cubes[] = {2000, 2001, 8, 27, 64, 125, 216, 343};

KEPT int keeps_opened(int n) { return opened += n * 77; }
KEPT int keeps_closed(int n) { return closed ^= n + 1234; }
KEPT int keeps_counts(void) { return printf("%d opened and %d closed\n", opened, closed) + 1; }
KEPT int keeps_table(int n) { return cubes[n] + puts("cubed"); }

KEPT int edits_condition(int n, int limit) {
    if (OR(n < limit, n <= limit)) perror("too few");
    return rand() + 1;
}
KEPT int edits_bit(int flags) {
    if (flags & OR(4, 8)) perror("flagged");
    return rand() + 2;
}
KEPT int edits_callee(int n) { return puts("calling") + OR(keeps_opened, keeps_closed)(n); }
KEPT int edits_import(const char *path) { return puts("importing") + OR(remove, atoi)(path); }
KEPT int edits_variable(void) { return printf("now %d\n", OR(opened, closed)) + 3; }
KEPT int edits_table(int n) { return squares[n] + puts("squared"); }
KEPT int edits_fraction(double x) { return printf("scaled to %f\n", x * OR(1.1, 1.3)) + 4; }
KEPT int edits_string(void) { return puts(FIFTY FIFTY FIFTY FIFTY FIFTY OR("yes", "no!")) + 5; }
KEPT int edits_buffer(void) { return puts(version) + 7; }
KEPT int keeps_buffer(void) { return puts(greeting) * 9; }
KEPT int edits_cases(int code, const char *text) {
    switch (code) {
    case 0: case OR(7, 8): return puts("zero") + 2;
    case 1: case OR(8, 7): return atoi(text) + 3;
    case 2: return remove(text) + 5;
    case 3: return putchar('x') + 7;
    case 4: return rename(text, "four") + 11;
    case 5: return rand() + 13;
    case 6: return getchar() + 17;
    }
    return 0;
}
KEPT int edits_check(char *to, const char *name) {
#ifdef SECOND
    if (strlen(name) > 255) return puts("the name is too long") - 99;
#endif
    return printf("renamed %s: %d\n", to, rename(name, to)) + 6;
}

KEPT int keeps_calling(int n) { return edits_bit(n) * edits_table(n) + keeps_table(n); }

int main(int count, char **words) {
    return OR(only_old(count), only_new(words[0])) + keeps_calling(count) + keeps_counts()
        + keeps_opened(count) + keeps_closed(count) + edits_condition(count, atoi(words[1]))
        + edits_callee(count) + edits_import(words[2]) + edits_variable() + edits_fraction(count)
        + edits_string() + edits_cases(count, words[3]) + edits_check(words[4], words[5])
        + edits_buffer() + keeps_buffer();
}
