/* A program that uses much of libc, for measuring how well static executables are named. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <regex.h>
static int by_text(const void *a, const void *b) { return strcmp(*(char **)a, *(char **)b); }
int main(int count, char **words) {
    char stamp[64]; regex_t pattern; time_t now = time(0);
    qsort(words, count, sizeof *words, by_text);
    strftime(stamp, sizeof stamp, "%F", localtime(&now));
    regcomp(&pattern, words[0], 0);
    printf("%s %f %d\n", stamp, strtod(words[0], 0), regexec(&pattern, stamp, 0, 0, 0));
}
