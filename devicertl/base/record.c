#include "base/record.h"

#include "base/warp.h"

#define NO_ROOM UINT64_MAX

void oa_record_word(struct oa_record *record, uint64_t word)
{
    record->length++;
    if (record->length <= record->room)
        record->words[(record->start + record->length) & record->index_mask] = word;
}

void oa_record_string(struct oa_record *record, const char *string, uint32_t most_bytes)
{
    uint64_t word = 0;
    for (uint32_t i = 0; i < most_bytes && string[i]; i++) {
        word |= (uint64_t)(uint8_t)string[i] << i % sizeof word * 8;
        if ((i + 1) % sizeof word == 0) {
            oa_record_word(record, word);
            word = 0;
        }
    }
    oa_record_word(record, word);
}

static uint64_t reserve(struct oa_device_mailbox *mailbox, uint64_t length)
{
    for (;;) {
        /* Acquire, with the host's release: it has cleared the words that it has consumed. Reading
         * this first also keeps it from being ahead of the start. */
        uint64_t consumed = oa_load(&mailbox->consumed, OA_ACQUIRE, OA_SYSTEM);
        /* Relaxed, both: the count only divides the ring among writers. */
        uint64_t start = oa_load(&mailbox->reserved, OA_RELAXED, OA_SYSTEM);
        if (start - consumed + length > OA_RING_WORDS)
            return NO_ROOM;
        if (oa_compare_swap(&mailbox->reserved, start, start + length, OA_RELAXED, OA_SYSTEM) ==
            start)
            return start;
    }
}

/* The count is on the far side of the bus, so a warp asks once. */
bool oa_record_open(struct oa_record *record)
{
    struct oa_device_mailbox *mailbox = oa_mailbox();
    if (!mailbox)
        return false;
    oa_lanes lanes = oa_active_lanes();
    uint64_t below, start = NO_ROOM, total = oa_sum_lanes(lanes, record->length + 1, &below);
    if (oa_leads(lanes))
        start = reserve(mailbox, total);
    oa_sync_lanes(lanes);
    start = oa_shuffle_word(lanes, oa_first_bit(lanes), start);
    start = start != NO_ROOM ? start + below : reserve(mailbox, record->length + 1);
    if (start == NO_ROOM) {
        /* Relaxed: it is only a count. */
        oa_add(&mailbox->dropped, 1, OA_RELAXED, OA_SYSTEM);
        return false;
    }
    *record = (struct oa_record){mailbox->ring, start, OA_RING_WORDS - 1, 0, record->length};
    return true;
}

void oa_record_close(const struct oa_record *record, enum oa_record_kind kind)
{
    /* Release, with the host's acquire: whoever sees the first word sees the rest. */
    oa_store(&record->words[record->start & record->index_mask],
             (uint64_t)kind << 32 | (record->room + 1), OA_RELEASE, OA_SYSTEM);
}
