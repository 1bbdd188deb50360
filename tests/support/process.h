/* What the kernel says of this process, and its threads and children. */
#ifndef TESTS_PROCESS_H
#define TESTS_PROCESS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

size_t resident_bytes(void);
size_t locked_bytes(void);

/* The size after FIELD in one of the kernel's files that count in kB. */
size_t bytes_listed(const char *path, const char *field);

/* The page faults of the process so far. */
long page_faults(void);

long count_mappings(void);

/* Resident memory is at most `limit` above `before`. A sanitizer's or an emulator's own memory
 * would drown the figure, so it is measured only without them. */
#define EXPECT_GROWTH_WITHIN(before, limit) expect_growth_at(__FILE__, __LINE__, before, limit)
void expect_growth_at(const char *file, int line, size_t before, size_t limit);

/* Every page of the block is locked. False for NULL. */
bool is_locked(const void *block, size_t size);

/* Sets RLIMIT_MEMLOCK, and gives up root's exemption from it. */
void limit_locked_memory(size_t bytes);

/* Such as a setting in /sys. */
void write_file(const char *path, const char *text);

/* From now on the call fails with ERROR, in this thread and whatever it starts. */
void refuse_system_call(int number, int error);

pthread_t start_thread(void *(*body)(void *), void *argument);
void join_thread(pthread_t thread);

/* Runs body(0) to body(count - 1) in a thread each. wait_for_threads is their barrier. */
void run_threads(int count, void (*body)(int self));
void wait_for_threads(void);

/* IN_CHILD(status) { ... } runs the block in a forked child, and stores its wait status. */
#define IN_CHILD(status)                                                                           \
    for (bool in_child = fork_and_wait(&(status)); in_child; in_child = leave_child())
bool fork_and_wait(int *status);
bool leave_child(void);

bool was_aborted(int status);

#endif
