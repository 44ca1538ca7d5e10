// Loaded with LD_PRELOAD. Kills the program just after its Nth call that another program or a later run could
// notice: a sync, a network write, a rename or removal, or the start of a child. N is WAYBILL_KILL_AFTER.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

static atomic_long calls_left;
static pid_t program;

__attribute__((constructor)) static void start(void) {
  const char *count = getenv("WAYBILL_KILL_AFTER");
  calls_left = count ? atol(count) : 0;
  program = getpid();
  // The program's children run undisturbed.
  unsetenv("WAYBILL_KILL_AFTER");
}

#define KILL_AFTER(type, name, parameters, arguments)                      \
  type name parameters {                                                   \
    type result = ((type(*) parameters)dlsym(RTLD_NEXT, #name))arguments;  \
    int error = errno;                                                     \
    if (getpid() == program && --calls_left == 0) kill(program, SIGKILL);  \
    errno = error;                                                         \
    return result;                                                         \
  }

KILL_AFTER(int, fsync, (int file), (file))
KILL_AFTER(int, fdatasync, (int file), (file))
KILL_AFTER(ssize_t, send, (int socket, const void *bytes, size_t size, int flags), (socket, bytes, size, flags))
KILL_AFTER(ssize_t, sendmsg, (int socket, const struct msghdr *message, int flags), (socket, message, flags))
KILL_AFTER(ssize_t, writev, (int file, const struct iovec *parts, int count), (file, parts, count))
KILL_AFTER(int, rename, (const char *from, const char *to), (from, to))
KILL_AFTER(int, linkat, (int at, const char *from, int to_at, const char *to, int flags), (at, from, to_at, to, flags))
KILL_AFTER(int, unlink, (const char *path), (path))
KILL_AFTER(pid_t, fork, (void), ())
KILL_AFTER(int, posix_spawnp,
           (pid_t *child, const char *file, const posix_spawn_file_actions_t *actions,
            const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]),
           (child, file, actions, attributes, arguments, environment))
