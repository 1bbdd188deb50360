/* Events gather in a buffer of fixed size. Each write of it ends with the closing brackets, which
 * the next one overwrites, so the file is whole JSON even if the program is killed. */
#include "offload/observe/profile.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "offload/base/clock.h"
#include "offload/base/report.h"
#include "offload/base/settings.h"
#include "offload/device/device.h"

/* LLVM's profiles start in the same way. */
#define OPENING "{\"traceEvents\":["
#define CLOSING "\n]}\n"

/* An event has at most two texts, and a character takes at most six bytes. */
enum { LONGEST_TEXT = 400, LONGEST_EVENT = 2 * 6 * LONGEST_TEXT + 1024 };

/* A forked child writes nothing, and so never takes the lock. */
static pid_t process;
static int64_t origin;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int file; /* -1 after a failure */
    off_t written;
    size_t used;
    char bytes[64 * 1024];
} output;

/* ---- Writing ---- */

static __attribute__((format(printf, 1, 2))) void print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    output.used += (size_t)vsnprintf(output.bytes + output.used, sizeof output.bytes - output.used,
                                     format, arguments);
    va_end(arguments);
}

/* Inside a JSON string. Long text is cut, though not within a character. */
static void print_text(struct oa_text text)
{
    size_t length = oa_min(text.length, LONGEST_TEXT);
    while (length > 0 && length < text.length && (text.start[length] & 0xc0) == 0x80)
        length--;
    for (size_t i = 0; i < length; i++) {
        unsigned char letter = (unsigned char)text.start[i];
        if (letter < ' ' || letter == '"' || letter == '\\')
            print("\\u%04x", letter);
        else
            output.bytes[output.used++] = (char)letter;
    }
}

static void write_out(void)
{
    size_t size = output.used;
    print(CLOSING);
    errno = ENOSPC; /* what a short write means */
    if (output.file >= 0 &&
        pwrite(output.file, output.bytes, output.used, output.written) != (ssize_t)output.used) {
        oa_warn("LIBOMPTARGET_PROFILE: the profile ends early: %s", strerror(errno));
        output.file = -1;
    }
    output.written += (off_t)size;
    output.used = 0;
}

__attribute__((destructor)) void oa_profile_flush(void)
{
    if (getpid() != process)
        return;
    pthread_mutex_lock(&lock);
    write_out();
    pthread_mutex_unlock(&lock);
}

/* ---- The file ---- */

/* Gives NULL, or why the file cannot be had. */
static const char *claim(const char *path, bool *is_busy)
{
    char start[sizeof OPENING - 1];
    struct stat facts;
    const char *obstacle = NULL;
    output.file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (output.file < 0)
        return strerror(errno);
    if ((*is_busy = flock(output.file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK))
        obstacle = "another process is writing it";
    else if (fstat(output.file, &facts) != 0 || !S_ISREG(facts.st_mode))
        obstacle = "it is not a regular file";
    else if (facts.st_size > 0 && (read(output.file, start, sizeof start) != sizeof start ||
                                   memcmp(start, OPENING, sizeof start) != 0))
        obstacle = "it exists, and is not a profile";
    else if (ftruncate(output.file, 0) != 0)
        obstacle = strerror(errno);
    if (obstacle)
        close(output.file);
    return obstacle;
}

bool oa_profile_start(void)
{
    struct oa_text name = oa_settings()->profile;
    char path[PATH_MAX], host[HOST_NAME_MAX + 1] = "";
    bool is_busy = false;
    if (name.length == 0)
        return false;
    (void)snprintf(path, sizeof path, "%.*s", (int)name.length, name.start);
    const char *obstacle = claim(path, &is_busy);
    /* Such as another rank of the same job. */
    if (is_busy) {
        (void)gethostname(host, sizeof host - 1);
        (void)snprintf(path, sizeof path, "%.*s.%s.%d", (int)name.length, name.start, host,
                       getpid());
        obstacle = claim(path, &is_busy);
    }
    if (obstacle) {
        oa_warn("LIBOMPTARGET_PROFILE: cannot write '%.300s': %s", path, obstacle);
        return false;
    }
    process = getpid();
    origin = oa_now();
    print(OPENING "\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"",
          process);
    print_text(oa_text_from(program_invocation_short_name));
    print("\"}}");
    write_out();
    return true;
}

/* ---- Events ---- */

struct event {
    const char *category, *name;
    int64_t start, end;
    const struct oa_device *device;
    const struct oa_location *location;
    const struct oa_operation *data; /* NULL unless it is a data operation */
};

/* In microseconds, and with a point in every locale. */
static void print_time(const char *key, int64_t time)
{
    print(",\"%s\":%" PRId64 ".%03d", key, time / OA_MICROSECOND, (int)(time % OA_MICROSECOND));
}

static void add(struct event event)
{
    struct oa_source source = oa_source_of_location(event.location);
    if (getpid() != process)
        return;
    pthread_mutex_lock(&lock);
    if (sizeof output.bytes - output.used < LONGEST_EVENT)
        write_out();
    print(",\n{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":%d,\"tid\":%ld", event.category,
          event.name, process, syscall(SYS_gettid));
    print_time("ts", event.start - origin);
    print_time("dur", event.end - event.start);
    print(",\"args\":{\"device\":%d", event.device->number);
    if (source.file.length > 0) {
        print(",\"line\":\"");
        print_text(source.file);
        print(":%ld\"", strtol(source.line.start, NULL, 10));
    }
    if (event.data) {
        print(",\"bytes\":%zu,\"variable\":\"", event.data->size);
        print_text(oa_source_of_name(event.data->name).variable);
        print("\"");
    }
    print("}}");
    pthread_mutex_unlock(&lock);
}

void oa_profile_directive(const struct oa_directive *directive, int64_t end)
{
    static const char *const names[] = {[OA_REGION] = "target",
                                        [OA_ENTER_DATA] = "target enter data",
                                        [OA_EXIT_DATA] = "target exit data",
                                        [OA_UPDATE_DATA] = "target update"};
    bool is_routine = directive->kind == OA_ROUTINE;
    add((struct event){is_routine ? "routine" : "directive",
                       is_routine ? directive->routine : names[directive->kind], directive->start,
                       end, directive->device, directive->location, NULL});
}

void oa_profile_operation(const struct oa_directive *directive,
                          const struct oa_operation *operation)
{
    static const char *const words[][2] = {[OA_ALLOCATE] = {"memory", "allocate"},
                                           [OA_RELEASE] = {"memory", "free"},
                                           [OA_ASSOCIATE] = {"memory", "associate"},
                                           [OA_DISASSOCIATE] = {"memory", "disassociate"},
                                           [OA_SEND] = {"copy", "copy to device"},
                                           [OA_FETCH] = {"copy", "copy from device"},
                                           [OA_FILL] = {"copy", "fill"},
                                           [OA_LAUNCH] = {"kernel", "kernel"}};
    add((struct event){words[operation->kind][0],
                       operation->peer ? "copy between devices" : words[operation->kind][1],
                       operation->start, operation->end, operation->device, directive->location,
                       operation->kind == OA_LAUNCH ? NULL : operation});
}
