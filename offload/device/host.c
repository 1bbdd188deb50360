/* Host devices: the CPU, with memory and globals that are not the host's. All work is done by the
 * time an operation returns, so a queue never has a stream to wait for. */
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "abi/private.h"
#include "devicertl/interface.h"
#include "offload/base/settings.h"
#include "offload/device/device.h"
#include "offload/device/host_image.h"

static int count_devices(struct oa_complaint *why_none)
{
    if (oa_settings()->host_devices == 0)
        oa_complain(why_none, OA_UNAVAILABLE, "OMPALLOC_HOST_DEVICES is 0");
    return (int)oa_settings()->host_devices;
}

static int fit(int ordinal, const struct oa_offer *offer, struct oa_complaint *why_not)
{
    (void)ordinal, (void)offer, (void)why_not;
    return 1;
}

static oa_status open_device(struct oa_device *device, struct oa_complaint *complaint)
{
    static const struct oa_trait no_fallback = {OA_TRAIT_FALLBACK, OA_FALLBACK_NULL};
    (void)snprintf(device->uid, sizeof device->uid, "host-device-%d", device->ordinal);
    oa_status status = oa_create_allocator(OA_SPACE_DEFAULT, 1, &no_fallback, &device->memory);
    if (status != OA_OK)
        return oa_complain(complaint, status, "%s", oa_status_text(status));
    device->kind = "host device";
    device->host_memory = device->shared_memory = device->memory;
    oa_private_set_device(device->number, NULL);
    return OA_OK;
}

static int count_processors(const struct oa_device *device)
{
    (void)device;
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : get_nprocs();
}

static void copy(struct oa_queue *queue, void *to, const void *from, size_t size,
                 enum oa_direction direction)
{
    (void)queue, (void)direction;
    memmove(to, from, size);
}

/* ---- Launching ----
 *
 * C cannot build a call at run time. But every argument of a kernel is one integer word, and the
 * caller removes them, so a kernel can be given more than it takes. */

enum { MOST_ARGUMENTS = 1024 };

#define FOUR(each, at) each(at), each((at) + 1), each((at) + 2), each((at) + 3)
#define TIMES_16(each, at)                                                                         \
    FOUR(each, at), FOUR(each, (at) + 4), FOUR(each, (at) + 8), FOUR(each, (at) + 12)
#define TIMES_64(each, at)                                                                         \
    TIMES_16(each, at), TIMES_16(each, (at) + 16), TIMES_16(each, (at) + 32),                      \
        TIMES_16(each, (at) + 48)
#define TIMES_256(each, at)                                                                        \
    TIMES_64(each, at), TIMES_64(each, (at) + 64), TIMES_64(each, (at) + 128),                     \
        TIMES_64(each, (at) + 192)
#define TIMES_1024(each, at)                                                                       \
    TIMES_256(each, at), TIMES_256(each, (at) + 256), TIMES_256(each, (at) + 512),                 \
        TIMES_256(each, (at) + 768)
#define TYPE(at) uintptr_t
#define WORD(at) words[at]

#define DEFINE_CALL(count)                                                                         \
    static __attribute__((noinline)) void call_with_##count(const struct oa_launch *launch,        \
                                                            struct oa_host_league *league)         \
    {                                                                                              \
        uintptr_t words[count] = {0};                                                              \
        memcpy(words, launch->arguments, launch->argument_count * sizeof *words);                  \
        ((void (*)(void *, TIMES_##count(TYPE, 0)))launch->kernel)(league,                         \
                                                                   TIMES_##count(WORD, 0));        \
    }

DEFINE_CALL(16)
DEFINE_CALL(64)
DEFINE_CALL(1024)

/* clang's kernels fork their own teams, so one call does. flang's ask for a call for each team. */
static void launch_kernel(struct oa_queue *queue, const struct oa_launch *launch)
{
    if (launch->argument_count > MOST_ARGUMENTS) {
        queue->status = oa_complain(&queue->complaint, OA_TOO_MANY,
                                    "the region uses %zu variables, and a host device takes %d",
                                    launch->argument_count, MOST_ARGUMENTS);
        return;
    }
    struct oa_host_league league = {.num_teams = (int32_t)launch->region->teams[0],
                                    .thread_limit = (int32_t)launch->region->threads[0]};
    do {
        if (launch->argument_count <= 16)
            call_with_16(launch, &league);
        else if (launch->argument_count <= 64)
            call_with_64(launch, &league);
        else
            call_with_1024(launch, &league);
    } while (++league.team < league.teams);
}

const struct oa_device_operations oa_host_device_operations = {
    .accepts = oa_host_image_fits,
    .count = count_devices,
    .fit = fit,
    .open = open_device,
    .count_processors = count_processors,
    .load = oa_host_image_load,
    .unload = oa_host_image_unload,
    .find = oa_host_image_find,
    .copy = copy,
    .launch = launch_kernel,
};
