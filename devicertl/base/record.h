/* Writing records of text to the host's mailbox. interface.h has their form. */
#ifndef OA_DEVICERTL_BASE_RECORD_H
#define OA_DEVICERTL_BASE_RECORD_H

#include "base/services.h"

/* One that is all zeros only measures. */
struct oa_record {
    uint64_t *words, start, index_mask;
    uint32_t length; /* so far, without the first word */
    uint32_t room;   /* which binds even if another thread changes a string after its measuring */
};

void oa_record_word(struct oa_record *record, uint64_t word);
void oa_record_string(struct oa_record *record, const char *string, uint32_t most_bytes);

/* Turns a record that has measured its contents into an empty one in the ring. False if the ring
 * has no room. */
bool oa_record_open(struct oa_record *record);

/* Hands it to the host. */
void oa_record_close(const struct oa_record *record, enum oa_record_kind kind);

static inline struct oa_device_mailbox *oa_mailbox(void)
{
    return (struct oa_device_mailbox *)oa_services.mailbox;
}

#endif
