// Preloaded into Redis, this puts its clock ahead by as many seconds as $CLOCK_FILE has bytes.
// libfaketime cannot be used, since it clashes with Redis's allocator.
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>

int gettimeofday(struct timeval *restrict result, void *restrict zone) {
    (void)zone;
    struct timespec now;
    struct stat file;
    clock_gettime(CLOCK_REALTIME, &now);
    result->tv_sec = now.tv_sec + (stat(getenv("CLOCK_FILE"), &file) == 0 ? file.st_size : 0);
    result->tv_usec = now.tv_nsec / 1000;
    return 0;
}
