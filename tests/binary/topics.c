/* One function for each topic, and one that has none. It is never run. */
int socket(int, int, int), connect(int, const void *, unsigned), unlink(const char *), fork(void);
int execv(const char *, char *const *), puts(const char *);
void *fopen(const char *, const char *);

#define KEPT __attribute__((noinline))

KEPT int call_home(const void *to) { return connect(socket(2, 1, 0), to, 16) + 1; }
KEPT int wipe_log(void) { return fopen("/var/log/gate", "r") ? unlink("/var/log/gate") + 1 : 0; }
KEPT int start_shell(char **words) { return fork() ? 0 : execv("/bin/sh", words) + 1; }
KEPT int greet(void) { return puts("connect to the socket") + 1; }

KEPT void mix(volatile unsigned *state) {
    state[0] = state[1] * 0x5a827999u;
    state[2] = state[3] * 0x6ed9eba1u;
}

/* Hash tables borrow this one word of TEA's. */
KEPT unsigned spread(unsigned key) { return key * 0x9e3779b9u; }

int main(int count, char **words) {
    unsigned state[4] = {1, 2, 3, count};
    mix(state);
    return call_home(words) + wipe_log() + start_shell(words) + greet() + spread(state[0]);
}
