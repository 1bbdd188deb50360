/* The shared words are plain integers, since the device's compiler lays them out too, so they are
 * reached with the compiler's atomic built-ins. A wild store in a kernel may have changed any. */
#include "offload/device/gpu/mailbox.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "devicertl/interface.h"
#include "offload/base/records.h"
#include "offload/device/gpu/format.h"

struct oa_mailbox {
    struct oa_device_mailbox *shared;
    int device_number;
    pthread_mutex_t lock; /* guards the rest, and reading */
    uint64_t dropped;
    bool has_told_stop;
};

oa_status oa_mailbox_create(const struct oa_gpu_device *gpu, struct oa_mailbox **result,
                            struct oa_complaint *complaint)
{
    void *shared;
    OA_TRY(oa_gpu_allocate(gpu->staging_memory, sizeof(struct oa_device_mailbox),
                           "the kernels' output", &shared, complaint));
    *result = oa_records_require(NULL, sizeof **result);
    **result = (struct oa_mailbox){.shared = memset(shared, 0, sizeof(struct oa_device_mailbox)),
                                   .device_number = gpu->device->number,
                                   .lock = PTHREAD_MUTEX_INITIALIZER};
    (void)snprintf((*result)->shared->uid, sizeof(*result)->shared->uid, "%s", gpu->device->uid);
    return OA_OK;
}

uintptr_t oa_mailbox_address(const struct oa_mailbox *mailbox)
{
    return (uintptr_t)mailbox->shared;
}

/* WORDS follow the record's first word. */
static void print_record(const struct oa_mailbox *mailbox, uint64_t first, const uint64_t *words)
{
    size_t count = (uint32_t)first - 1, size;
    char *text = NULL;
    if (first >> 32 == OA_RECORD_PRINTF) {
        flockfile(stdout);
        oa_format_record(stdout, words, count);
        funlockfile(stdout);
        return;
    }
    FILE *line = open_memstream(&text, &size);
    if (line) {
        oa_format_record(line, words, count);
        (void)fclose(line);
    }
    oa_warn("device %d: %s", mailbox->device_number,
            text ? text : "a kernel's message is lost: the host is out of memory");
    free(text);
}

/* Zero unless a whole record of at most MOST words starts here. */
static uint64_t first_word(const uint64_t *word, size_t most)
{
    /* Acquire, with the kernel's release: the rest of the record is there. */
    uint64_t first = __atomic_load_n(word, __ATOMIC_ACQUIRE);
    return (uint32_t)first > 1 && (uint32_t)first <= most ? first : 0;
}

static void empty_ring(const struct oa_mailbox *mailbox)
{
    struct oa_device_mailbox *shared = mailbox->shared;
    uint64_t *words = NULL, first;
    for (uint64_t at = shared->consumed;
         (first = first_word(&shared->ring[at % OA_RING_WORDS], OA_RING_WORDS));) {
        words = oa_records_require(words, (uint32_t)first * sizeof *words);
        for (size_t i = 0; i < (uint32_t)first; i++, at++) {
            words[i] = shared->ring[at % OA_RING_WORDS];
            shared->ring[at % OA_RING_WORDS] = 0;
        }
        /* Release: a kernel that sees the room sees it cleared. */
        __atomic_store_n(&shared->consumed, at, __ATOMIC_RELEASE);
        print_record(mailbox, first, words + 1);
    }
    oa_free(words);
}

/* A kernel has run STOP or exit. The trap has left the GPU unusable, and exit handlers would use
 * it, so the program's files are flushed here. `ompalloc flags --fortran` exports flang's routine.
 */
static _Noreturn void end_program(const struct oa_mailbox *mailbox, uint64_t first)
{
    const uint64_t *words = mailbox->shared->stop + 1;
    enum { ALL_UNITS = -1 };
    void (*flush_fortran)(int unit) = (void (*)(int))dlsym(RTLD_DEFAULT, "_FortranAFlush");
    if (flush_fortran)
        flush_fortran(ALL_UNITS);
    (void)fflush(NULL);
    if ((uint32_t)first > 2 && words[1] != 0)
        print_record(mailbox, first - 1, words + 1);
    _exit((int)words[0]);
}

void oa_mailbox_print(struct oa_mailbox *mailbox, bool has_failed)
{
    struct oa_device_mailbox *shared = mailbox->shared;
    pthread_mutex_lock(&mailbox->lock);
    empty_ring(mailbox);
    /* Relaxed: it is only a count. */
    uint64_t dropped = __atomic_load_n(&shared->dropped, __ATOMIC_RELAXED);
    if (dropped > mailbox->dropped)
        oa_warn("device %d: %" PRIu64 " calls of printf are lost: a kernel can print %zu KiB",
                mailbox->device_number, dropped - mailbox->dropped, sizeof shared->ring / OA_KIB);
    mailbox->dropped = dropped;
    uint64_t first =
        has_failed && !mailbox->has_told_stop ? first_word(shared->stop, OA_STOP_WORDS) : 0;
    if (first >> 32 == OA_RECORD_EXIT)
        end_program(mailbox, first);
    if (first) {
        print_record(mailbox, first, shared->stop + 1);
        mailbox->has_told_stop = true;
    }
    pthread_mutex_unlock(&mailbox->lock);
}
