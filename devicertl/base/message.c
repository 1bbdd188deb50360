#include "base/message.h"

#include "base/record.h"
#include "base/warp.h"

enum { LONGEST_STRING = 320, MOST_WAITS = 1 << 16 };

_Static_assert(3 * (LONGEST_STRING / 8 + 1) + 4 <= OA_STOP_WORDS, "any message fits");

struct message {
    const char *format, *first_text, *second_text;
    uint64_t first, second;
    bool is_exit; /* FIRST is then the status */
};

/* The host ignores the items that the format does not ask for. */
static OA_OUTLINE void compose(struct oa_record *record, const struct message *message)
{
    oa_share_registers();
    oa_record_string(record, message->format, LONGEST_STRING);
    if (message->first_text)
        oa_record_string(record, message->first_text, LONGEST_STRING);
    if (message->second_text)
        oa_record_string(record, message->second_text, LONGEST_STRING);
    oa_record_word(record, message->first);
    oa_record_word(record, message->second);
}

static void warn(const struct message *message)
{
    struct oa_record record = {0};
    compose(&record, message);
    if (!oa_record_open(&record))
        return;
    compose(&record, message);
    oa_record_close(&record, OA_RECORD_MESSAGE);
}

OA_OUTLINE void oa_warn_unless(oa_word *has_spoken, const char *format, uint64_t first,
                               uint64_t second)
{
    /* Relaxed: it guards nothing. */
    if (!oa_or(has_spoken, 1, OA_RELAXED, OA_DEVICE))
        warn(&(struct message){.format = format, .first = first, .second = second});
}

OA_OUTLINE void oa_warn_quoting(const char *format, const char *text)
{
    warn(&(struct message){.format = format, .first_text = text});
}

/* A trap ends every thread, so none may trap before the message is out. */
static _Noreturn void stop(const struct message *message)
{
    struct oa_device_mailbox *mailbox = oa_mailbox();
    if (!mailbox)
        oa_trap();
    oa_lanes lanes = oa_active_lanes();
    /* Relaxed: it only picks the writer. */
    if (oa_leads(lanes) && !oa_compare_swap(&mailbox->stop_claimed, 0, 1, OA_RELAXED, OA_SYSTEM)) {
        struct oa_record record = {mailbox->stop, 0, OA_STOP_WORDS - 1, 0, OA_STOP_WORDS - 1};
        if (message->is_exit)
            oa_record_word(&record, message->first);
        compose(&record, message);
        oa_record_close(&record, message->is_exit ? OA_RECORD_EXIT : OA_RECORD_MESSAGE);
    }
    oa_sync_lanes(lanes);
    /* Relaxed: only the host reads the rest. */
    for (int i = 0; i < MOST_WAITS && !oa_load(mailbox->stop, OA_RELAXED, OA_SYSTEM); i++)
        oa_sleep();
    oa_trap();
}

OA_OUTLINE void oa_stop(const char *format, uint64_t first, uint64_t second)
{
    stop(&(struct message){.format = format, .first = first, .second = second});
}

OA_OUTLINE void oa_stop_quoting(const char *format, const char *first, const char *second,
                                uint64_t number)
{
    stop(&(struct message){format, first, second, number, 0, false});
}

OA_OUTLINE void oa_exit(int status, const char *format, const char *text)
{
    stop(&(struct message){format, text, NULL, status, 0, true});
}

void oa_stop_for_memory(uint64_t size)
{
    oa_stop("a thread needs %lu bytes for its variables, and the kernels' heap of %lu bytes has no "
            "room; raise OMPALLOC_DEVICE_HEAP",
            size, oa_services.pool_size);
}
