/* A shared mapping of a file. Committing reserves disk blocks, so that a full disk is a refusal and
 * not a SIGBUS at first touch.
 *
 * A process that ends without destroying its allocator, or is killed, leaves a named file full. So
 * the file has a mark behind its blocks, by which the next run knows it from a user's data. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/cancellation.h"
#include "machine/system.h"
#include "provider/demand.h"
#include "provider/host.h"

static oa_status map(struct oa_provider *self, size_t size, size_t alignment, bool large,
                     void **base)
{
    (void)size, (void)alignment, (void)large;
    *base = oa_host_provider(self)->buffer;
    return OA_OK;
}

static void decommit(struct oa_provider *self, void *base, size_t size)
{
    struct oa_host_provider *provider = oa_host_provider(self);
    if (provider->policy.pinned)
        munlock(base, size);
    /* A forked child shares the file, in which its parent's blocks may still be live. A file system
     * that cannot punch holes keeps the space, which is reused all the same. */
    int cancellation = oa_cancellation_pause();
    if (getpid() == provider->file.process)
        TEMP_FAILURE_RETRY(fallocate(provider->file.descriptor,
                                     FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                     (char *)base - provider->buffer, (off_t)size));
    oa_cancellation_resume(cancellation);
}

/* On tmpfs a signal undoes the whole call, so under a profiler's timer only short ones end. */
static bool reserve_blocks(int file, size_t offset, size_t size)
{
    int error = 0, cancellation = oa_cancellation_pause();
    for (size_t done = 0, step = size; done < size && (error == 0 || error == EINTR);) {
        size_t length = oa_min(step, size - done);
        error = posix_fallocate(file, (off_t)(offset + done), (off_t)length);
        if (error == EINTR)
            step = oa_max(length / 2, oa_page_size());
        else
            done += length;
    }
    oa_cancellation_resume(cancellation);
    return error == 0;
}

static oa_status commit(struct oa_provider *self, void *base, size_t size, enum oa_use use)
{
    (void)use;
    struct oa_host_provider *provider = oa_host_provider(self);
    oa_status status = OA_SPACE_FULL;
    if (reserve_blocks(provider->file.descriptor, (size_t)((char *)base - provider->buffer), size))
        status = oa_demand_place_region(&provider->policy, base, size, self->page_size);
    if (status != OA_OK)
        decommit(self, base, size);
    return status;
}

static void close_file(struct oa_provider *self)
{
    struct oa_host_provider *provider = oa_host_provider(self);
    munmap(provider->buffer, self->region_size);
    /* Empty again, a named file can serve the next run. */
    if (getpid() == provider->file.process &&
        TEMP_FAILURE_RETRY(ftruncate(provider->file.descriptor, 0)) != 0)
        oa_warn("cannot empty an allocator's file: %s", strerror(errno));
    int cancellation = oa_cancellation_pause();
    close(provider->file.descriptor);
    oa_cancellation_resume(cancellation);
}

/* ---- Opening ---- */

struct mark {
    char words[40];
    uint64_t inode; /* a copy of the file is its maker's own */
    char host[64];
};

static struct mark mark_for(const struct stat *facts)
{
    struct mark mark = {.words = "the scratch file of ompalloc", .inode = facts->st_ino};
    struct utsname names;
    if (uname(&names) == 0)
        memcpy(mark.host, names.nodename, strnlen(names.nodename, sizeof mark.host));
    return mark;
}

enum finding { USABLE, IN_USE, PERHAPS_IN_USE, USERS_OWN };

/* Locks the file, and empties it if an earlier run has left it. Two MPI ranks may be given one
 * path, and on some cluster file systems a lock holds only within a node, or there is none. */
static enum finding take_over(int file)
{
    struct stat facts;
    struct mark found;
    bool is_locked = flock(file, LOCK_EX | LOCK_NB) == 0;
    if (!is_locked && errno == EWOULDBLOCK)
        return IN_USE;
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode))
        return USERS_OWN;
    if (facts.st_size == 0)
        return USABLE;
    struct mark own = mark_for(&facts);
    off_t place = facts.st_size - (off_t)sizeof found;
    if (TEMP_FAILURE_RETRY(pread(file, &found, sizeof found, place)) != sizeof found ||
        memcmp(&found, &own, offsetof(struct mark, host)) != 0)
        return USERS_OWN;
    bool is_abandoned = is_locked && memcmp(found.host, own.host, sizeof own.host) == 0;
    return is_abandoned && TEMP_FAILURE_RETRY(ftruncate(file, 0)) == 0 ? USABLE : PERHAPS_IN_USE;
}

/* Writing the mark also gives the file its size. A file that takes no mark, as on hugetlbfs or at
 * the very limit on files, serves without. */
static bool set_size(int file, size_t size, rlim_t limit)
{
    struct stat facts;
    if (limit - size >= sizeof(struct mark) && fstat(file, &facts) == 0) {
        struct mark mark = mark_for(&facts);
        if (TEMP_FAILURE_RETRY(pwrite(file, &mark, sizeof mark, (off_t)size)) == sizeof mark)
            return true;
    }
    return TEMP_FAILURE_RETRY(ftruncate(file, (off_t)size)) == 0;
}

/* NULL, or why the file cannot be used. */
static const char *size_and_map(struct oa_host_provider *provider, size_t size)
{
    int file = provider->file.descriptor;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0)
        return strerror(errno);
    /* Past the limit, ftruncate would raise SIGXFSZ. */
    if (size > limit.rlim_cur)
        return "the size is above the limit on files (ulimit -f)";
    if (set_size(file, size, limit.rlim_cur) &&
        (provider->buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)) !=
            MAP_FAILED)
        return NULL;
    int error = errno;
    /* It was empty before. */
    return strerror(TEMP_FAILURE_RETRY(ftruncate(file, 0)) == 0 ? error : errno);
}

/* Not O_TMPFILE, which NFS and other shared file systems lack. */
static int open_nameless(const char *folder)
{
    char path[PATH_MAX + sizeof "/ompalloc-XXXXXX"];
    (void)snprintf(path, sizeof path, "%s/ompalloc-XXXXXX", folder);
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}

/* Gives an empty file that is the caller's alone, or -1 with the reason. */
static int open_scratch(const char *path, const char **reason)
{
    char copy[PATH_MAX];
    int file = (int)TEMP_FAILURE_RETRY(open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (file >= 0) {
        enum finding finding = take_over(file);
        if (finding == USABLE)
            return file;
        close(file);
        *reason = finding == IN_USE ? "another allocator is using it"
                                    : "it must be a folder, or a file that is new or empty";
        if (finding != PERHAPS_IN_USE)
            return -1;
        (void)snprintf(copy, sizeof copy, "%s", path);
        file = (int)TEMP_FAILURE_RETRY(open_nameless(dirname(copy)));
    } else if (errno == EISDIR) {
        file = (int)TEMP_FAILURE_RETRY(open_nameless(path));
    }
    *reason = file < 0 ? strerror(errno) : NULL;
    return file;
}

oa_status oa_file_open(struct oa_host_provider *provider, const char *path, size_t size,
                       struct oa_complaint *complaint)
{
    static const struct oa_provider_operations operations = {
        .map = map, .unmap = decommit, .commit = commit, .decommit = decommit, .close = close_file};
    size = oa_round_up(size, oa_page_size());
    const char *reason = NULL;
    int file = open_scratch(path, &reason);
    provider->file.descriptor = file;
    provider->file.process = getpid();
    if (file >= 0)
        reason = size_and_map(provider, size);
    if (reason) {
        if (file >= 0)
            close(file);
        return oa_complain(complaint, OA_BAD_ARGUMENT, "cannot use '%.100s': %s", path, reason);
    }
    provider->base = oa_scarce_provider(&operations, size);
    provider->base.single_region = true;
    return OA_OK;
}
