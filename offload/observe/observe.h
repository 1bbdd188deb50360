/* The one hook for all who observe the runtime: an OMPT tool, the profile, the report and the
 * check. Callers test oa_is_observed first, which is all that an unobserved program pays. */
#ifndef OA_OFFLOAD_OBSERVE_OBSERVE_H
#define OA_OFFLOAD_OBSERVE_OBSERVE_H

#include "offload/base/events.h"
#include "offload/base/settings.h"
#include "offload/device/device.h"

static inline bool oa_is_observed(void)
{
    return oa_tells(OA_OBSERVERS);
}

/* Finds out who observes, once the first device exists. It starts libomp, and with that a tool. */
void oa_observe_start(void);

/* No binary is left, or the program is ending. */
void oa_observe_stop(void);

/* The caller fills in all that is not the observers'. */
void oa_observe_directive(struct oa_directive *directive);
void oa_observe_directive_end(struct oa_directive *directive);

/* An operation lies within a directive. QUEUE, which may be NULL, has its work: that is waited for
 * if an observer needs the result or the time. */
void oa_observe_operation(struct oa_operation *operation);
void oa_observe_operation_end(struct oa_operation *operation, struct oa_queue *queue);

/* Runs the statement as such an operation, whose members follow it. */
#define OA_OBSERVED(queue, statement, ...)                                                         \
    do {                                                                                           \
        if (oa_is_observed()) {                                                                    \
            struct oa_operation observed = {__VA_ARGS__};                                          \
            oa_observe_operation(&observed);                                                       \
            statement;                                                                             \
            oa_observe_operation_end(&observed, queue);                                            \
        } else {                                                                                   \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

/* The program has learnt an address of the device's, and may use it where nobody sees. */
void oa_observe_escape(const struct oa_device *device);

/* An image has been loaded. BYTES are where it lies in the binary. */
void oa_observe_image(const struct oa_device *device, const char *file, const void *bytes,
                      size_t size, uint64_t serial);

/* A `declare target` variable has come, with its image. */
void oa_observe_global(const struct oa_device *device, struct oa_range host, uintptr_t address,
                       const char *name);

/* The library at these addresses is being closed, with its names, lines and variables. */
void oa_observe_closing(struct oa_range library);

#endif
