#include <stdio.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline, used))

#ifdef _WIN32
#define API __declspec(dllimport) int __stdcall
API CreateFileW(const void *, unsigned, unsigned, void *, unsigned, unsigned, void *);
API Sleep(unsigned);

KEPT int open_log(unsigned pause) {
    Sleep(5);
    CreateFileW(L"C:\\журнал.txt", 7, 1, 0, 3, 128, 0);
    return Sleep(pause) + 1;
}
#endif

KEPT int print_many(int last) {
    return printf("%d %d %d %d %d %d %d %d %s %d", 11, 12, 13, 14, 15, 16, 17, 18, "nine", last) + 1;
}

KEPT int print_wide(void) { return printf("%ls!", u"wide words") + 1; }

KEPT unsigned mix(unsigned seed) { return (seed ^ 0x811c9dc5) * 0x01000193; }

int main(int count, char **words) { return print_many(count) + print_wide() + mix(count); }
