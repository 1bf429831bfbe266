#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEPT __attribute__((noinline, noclone))

static int verbosity;

KEPT static size_t zone_length(void) {
    const char *zone = getenv("TZ");
    return zone ? strlen(zone) + 1 : 0;
}

KEPT static int open_settings(const char *path) {
    char line[80];
    FILE *file = fopen(path, "r");
    if (!file || !fgets(line, 80, file)) return -1;
    printf("%s has %d\n", line, verbosity);
    return fclose(file) + 1;
}

KEPT static int check_ticket_number(int number) {
    assert(number < 1000);
    return number * 7;
}

KEPT static int dispatch(int code, const char *text) {
    switch (code) {
    case 0: return puts("zero") + 2;
    case 1: return atoi(text) + 3;
    case 2: return remove(text) + 5;
    case 3: return putchar('x') + 7;
    case 4: return rename(text, "four") + 11;
    case 5: return rand() + 13;
    case 6: return getchar() + 17;
    }
    return 0;
}

KEPT static void release(void *block) { free(block); }

KEPT static int frobnicate_widget(void) { return ++verbosity; }
KEPT static int quit_now(void) { return verbosity -= 9; }

struct command { const char *name; int (*run)(void); };
struct command commands[] = {{"frobnicate-widget", frobnicate_widget}, {"quit", quit_now}};

static const char *greeting = "hello";
KEPT static int change_values(int n) {
    int total = 5;
    char *end = "start";
    total += n;
    printf("café %.2f %d%%\n", 0.5, total);
    srand(100u % (unsigned)n);
    strtol(greeting, &end, 10);
    greeting = end;
    return puts(end) + 1;
}

KEPT int exported_sum(int a, int b) { return a + b + (int)zone_length(); }

int main(int count, char **words) {
    if (count > 2) return open_settings(words[1]) + dispatch(count, words[2]) + commands[count & 1].run() + change_values(count);
    release(strdup(words[0]));
    printf("%d\n", check_ticket_number(count) + exported_sum(count, 2) * 0);
    return 0;
}
