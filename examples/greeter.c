#include <stdio.h>
#include <string.h>

__attribute__((noinline)) static int greet(const char *name) {
    char line[64] = "Hello, ";
#ifdef FIXED
    if (strlen(name) > 50) {
        perror("name too long");
        return 0;
    }
#endif
    return puts(strcat(line, name)) >= 0;
}

int main(int count, char **words) { return count == 2 && greet(words[1]) ? 0 : 2; }
