/* Allocators over a file. The cases work in the current folder. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/standalone.h"

static oa_allocator create_on(const char *path, size_t size)
{
    oa_allocator allocator;
    CHECK(oa_create_file_allocator(path, size, TRAIT_LIST(NO_FALLBACK), &allocator) == OA_OK);
    return allocator;
}

static void expect_refusal(const char *path, size_t size, const char *cause)
{
    oa_allocator allocator = 1;
    CHECK(oa_create_file_allocator(path, size, 0, NULL, &allocator) == OA_BAD_ARGUMENT);
    CHECK(allocator == oa_null_allocator);
    EXPECT_MESSAGE("%s", cause);
}

static const char *unused_name(void)
{
    CHECK(unlink("scratch") == 0 || errno == ENOENT);
    return "scratch";
}

static size_t bytes_on_disk(const char *path)
{
    struct stat facts;
    CHECK(stat(path, &facts) == 0);
    return (size_t)facts.st_blocks * 512;
}

CASE(a_folder_stays_empty_and_its_file_has_a_size)
{
    char folder[] = "folder-XXXXXX";
    oa_allocator allocator = create_on(mkdtemp(folder), 32 * MIB);
    size_t before = resident_bytes();
    void *small = fill(oa_calloc(1, 100, allocator), 100, 1);
    void *large = fill(oa_alloc(16 * MIB, allocator), 16 * MIB, 2);
    EXPECT_GROWTH_WITHIN(before, 4 * MIB);
    CHECK(refused(oa_alloc(16 * MIB, allocator), OA_SPACE_FULL));
    EXPECT_MESSAGE("full");
    CHECK(is_intact(small, 100, 1) && is_intact(large, 16 * MIB, 2));
    oa_free(large);
    CHECK(is_zeroed(oa_calloc(16, MIB, allocator), 16 * MIB));
    CHECK(oa_destroy_allocator(allocator) == OA_OK && rmdir(folder) == 0);
}

CASE(a_new_file_holds_the_blocks_and_loses_the_freed_ones)
{
    static char copy[MIB];
    const char *path = unused_name();
    void *block = fill(oa_alloc(MIB, create_on(path, MIB)), MIB, 3);
    CHECK(read(open(path, O_RDONLY), copy, MIB) == MIB && is_intact(copy, MIB, 3));
    CHECK(bytes_on_disk(path) >= MIB);
    oa_free(block);
    oa_trim();
    CHECK(bytes_on_disk(path) < MIB / 4);
}

CASE(a_path_serves_one_allocator_after_another)
{
    const char *path = unused_name();
    oa_allocator first = create_on(path, MIB);
    void *block = fill(oa_alloc(100, first), 100, 0);
    expect_refusal(path, MIB, path);
    CHECK(is_intact(block, 100, 0) && oa_destroy_allocator(first) == OA_OK);
    touch(oa_alloc(2 * MIB, create_on(path, 2 * MIB)), 2 * MIB);
}

CASE(a_file_with_contents_is_refused_and_unharmed)
{
    char contents[16];
    const char *path = unused_name();
    int file = open(path, O_RDWR | O_CREAT, 0600);
    CHECK(write(file, "results", 7) == 7);
    expect_refusal(path, 32 * MIB, "new or empty");
    CHECK(pread(file, contents, sizeof contents, 0) == 7 && memcmp(contents, "results", 7) == 0);
}

/* The process is killed, as at the end of a job's time. */
static void leave_file(const char *path)
{
    int status;
    IN_CHILD (status) {
        fill(oa_alloc(MIB, create_on(path, MIB)), MIB, 4);
        raise(SIGKILL);
    }
    CHECK(status != 0 && bytes_on_disk(path) >= MIB);
}

CASE(a_file_that_a_run_has_left_serves_the_next)
{
    const char *path = unused_name();
    leave_file(path);
    oa_allocator allocator = create_on(path, 2 * MIB);
    CHECK(bytes_on_disk(path) < MIB);
    void *block = oa_calloc(2, MIB, allocator);
    CHECK(is_zeroed(block, 2 * MIB) && bytes_on_disk(path) >= 2 * MIB);
    CHECK(oa_destroy_allocator(allocator) == OA_OK && bytes_on_disk(path) < MIB);
}

CASE(a_copy_of_a_file_that_was_left_is_the_users_own)
{
    static char contents[2 * MIB];
    leave_file(unused_name());
    ssize_t size = read(open("scratch", O_RDONLY), contents, sizeof contents);
    CHECK(size > 0 && write(creat("kept", 0600), contents, (size_t)size) == size);
    expect_refusal("kept", MIB, "new or empty");
    CHECK(write(open("scratch", O_WRONLY | O_APPEND), "results", 7) == 7);
    expect_refusal("scratch", MIB, "new or empty");
}

CASE(without_locks_two_allocators_on_one_path_stay_apart)
{
    const char *path = unused_name();
    refuse_system_call(SYS_flock, ENOSYS);
    void *first = fill(oa_alloc(MIB, create_on(path, MIB)), MIB, 5);
    void *second = fill(oa_alloc(MIB, create_on(path, MIB)), MIB, 6);
    CHECK(is_intact(first, MIB, 5) && is_intact(second, MIB, 6));
}

CASE(what_cannot_be_such_a_file_is_refused)
{
    expect_refusal("no-such-folder/scratch", MIB, "no-such-folder/scratch");
    expect_refusal(NULL, MIB, "cannot use");
    expect_refusal(".", 0, "size");
    CHECK(mkfifo(unused_name(), 0600) == 0);
    expect_refusal("scratch", MIB, "must be a folder");
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, MIB}) == 0);
    expect_refusal(".", 2 * MIB, "ulimit -f");
    expect_refusal(".", 32 * MIB, "ulimit -f");
}

CASE(a_full_disk_is_a_refusal)
{
    oa_allocator allocator = create_on(".", 32 * MIB);
    void *block = fill(oa_alloc(100, allocator), 100, 0);
    refuse_system_call(SYS_fallocate, ENOSPC);
    CHECK(refused(oa_alloc(8 * MIB, allocator), OA_SPACE_FULL) && is_intact(block, 100, 0));
    EXPECT_MESSAGE("full");
}

CASE(a_child_shares_live_blocks_and_cannot_harm_them)
{
    oa_allocator allocator = create_on(".", 32 * MIB);
    void *small = fill(oa_alloc(100, allocator), 100, 1);
    void *large = fill(oa_alloc(4 * MIB, allocator), 4 * MIB, 2);
    int status;
    oa_free(oa_alloc(100, allocator));
    IN_CHILD (status) {
        CHECK(refused(oa_alloc(100, allocator), OA_UNAVAILABLE));
        fill(small, 100, 3);
        oa_free(large);
        oa_trim();
        CHECK(oa_destroy_allocator(allocator) == OA_OK);
    }
    EXPECT_MESSAGE("not available");
    CHECK(status == 0 && is_intact(small, 100, 3) && is_intact(large, 4 * MIB, 2));
    touch(oa_alloc(MIB, allocator), MIB);
}
