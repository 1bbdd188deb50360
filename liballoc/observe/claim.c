#include "observe/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output.h"
#include "observe/report_file.h"

enum { CLAIM_SIZE = 256, DESCRIPTORS_SEARCHED = 1024 };

/* A mapping of the file, which keeps the lock without a descriptor that the program could close,
 * count or hand to its children. */
static void *lock_holder;

static size_t write_claim_text(char text[static CLAIM_SIZE], const struct oa_snapshot *snapshot)
{
    return (size_t)snprintf(text, CLAIM_SIZE,
                            "{\"format\": \"%s\", \"version\": %d, \"run\": \"%s\", "
                            "\"job\": \"%s\", \"unfinished\": %d}\n",
                            OA_REPORT_FORMAT, OA_REPORT_VERSION, snapshot->run, snapshot->job,
                            snapshot->process);
}

/* False if the file is empty. */
static bool read_beginning(int file, char text[static CLAIM_SIZE])
{
    ssize_t length = TEMP_FAILURE_RETRY(pread(file, text, CLAIM_SIZE - 1, 0));
    text[length > 0 ? length : 0] = '\0';
    return length != 0;
}

bool oa_claim_is_in(int file, const struct oa_snapshot *snapshot)
{
    char claim[CLAIM_SIZE], found[CLAIM_SIZE];
    write_claim_text(claim, snapshot);
    char interim[CLAIM_SIZE];
    (void)snprintf(interim, sizeof interim,
                   OA_REPORT_SIGNATURE "*\"run\":\"%s\",\"job\":\"%s\",\"running\":%d,",
                   snapshot->run, snapshot->job, snapshot->process);
    return read_beginning(file, found) &&
           (strcmp(found, claim) == 0 || oa_output_is_own(file, interim));
}

/* A file system without locks is trusted. The byte lies past any report, since some file systems
 * would refuse the command's writes to a range that is locked. */
static bool try_lock(int file)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = INT32_MAX - 1, .l_len = 1};
    return fcntl(file, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

static void keep_lock(int file)
{
    void *mapping = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, file, 0);
    if (mapping == MAP_FAILED)
        return;
    (void)madvise(mapping, 1, MADV_DONTFORK);
    lock_holder = mapping;
}

/* An empty file may be output that is yet to come, as with "--report=out >out". */
static bool is_open_in_program(int file)
{
    struct stat own, other;
    if (fstat(file, &own) != 0)
        return false;
    for (int i = 0; i < DESCRIPTORS_SEARCHED; i++)
        if (i != file && fstat(i, &other) == 0 && other.st_ino == own.st_ino &&
            other.st_dev == own.st_dev)
            return true;
    return false;
}

static int claim_open_file(int file, bool is_new, const struct oa_snapshot *snapshot)
{
    char claim[CLAIM_SIZE], found[CLAIM_SIZE];
    size_t length = write_claim_text(claim, snapshot);
    if (!try_lock(file))
        return EBUSY;
    if (read_beginning(file, found) ? !oa_output_is_own(file, OA_REPORT_SIGNATURE)
                                    : !is_new && is_open_in_program(file))
        return EEXIST;
    /* This very process may have made the claim before an exec. */
    if (strstr(found, snapshot->run) && strcmp(found, claim) != 0)
        return EBUSY;
    if (ftruncate(file, 0) != 0 || TEMP_FAILURE_RETRY(pwrite(file, claim, length, 0)) < 0)
        return errno;
    keep_lock(file);
    return 0;
}

int oa_claim_take(const struct oa_snapshot *snapshot)
{
    int file = open(snapshot->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool is_new = file >= 0;
    if (!is_new && errno == EEXIST)
        file = open(snapshot->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return errno;
    int error = claim_open_file(file, is_new, snapshot);
    close(file);
    return error;
}

void oa_claim_release(void)
{
    if (lock_holder)
        munmap(lock_holder, 1);
    lock_holder = NULL;
}

void oa_claim_after_fork(void)
{
    lock_holder = NULL;
}
