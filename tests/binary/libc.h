/* Stands in for the C library's headers on Windows and macOS, whose SDKs are not at hand. */
#pragma once
#include <stddef.h>

#ifdef _WIN32
#define IMPORTED __declspec(dllimport)
#else
#define IMPORTED
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct File FILE;

/* As in MSVC's programs, some imports are called through their slots and the rest through thunks. */
IMPORTED FILE *fopen(const char *, const char *);
IMPORTED char *fgets(char *, int, FILE *);
IMPORTED int fclose(FILE *);
IMPORTED char *getenv(const char *);
int printf(const char *, ...), fprintf(FILE *, const char *, ...);
int snprintf(char *, size_t, const char *, ...);
int puts(const char *), putchar(int), getchar(void);
int remove(const char *), rename(const char *, const char *);
void perror(const char *);

void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), free(void *);
int atoi(const char *), rand(void), system(const char *);
long strtol(const char *, char **, int);
void srand(unsigned);
__attribute__((noreturn)) void exit(int), abort(void);

size_t strlen(const char *);
char *strdup(const char *), *strcpy(char *, const char *), *strchr(const char *, int);
int strcmp(const char *, const char *), strncmp(const char *, const char *, size_t);
void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t);

#ifdef _WIN32
IMPORTED void _wassert(const wchar_t *, const wchar_t *, unsigned);
#define assert(test) ((test) ? (void)0 : _wassert(L"" #test, L"" __FILE__, __LINE__))
#else
__attribute__((noreturn)) void __assert_rtn(const char *, const char *, int, const char *);
#define assert(test) ((test) ? (void)0 : __assert_rtn(__func__, __FILE__, __LINE__, #test))
#endif

#ifdef __cplusplus
}
#endif
