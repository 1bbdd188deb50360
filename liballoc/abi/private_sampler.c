#include "abi/private_sampler.h"

#include "allocator/process.h"
#include "machine/system.h"
#include "observe/heat.h"
#include "observe/launch.h"
#include "observe/publish.h"
#include "observe/shadow.h"

/* A debugger would stop at every sample. */
static bool is_traced(void)
{
    char status[1024];
    return oa_read_file("/proc/self/status", status, sizeof status) &&
           oa_number_after(status, "TracerPid:") != 0;
}

bool oa_private_wants_samples(void)
{
    extern void __tsan_init(void) __attribute__((weak));
    oa_start();
    return oa_heat_is_wanted() && !oa_debugger_is_present() && !__tsan_init && !is_traced();
}

struct oa_sample *oa_private_sample_open(uint32_t thread)
{
    return oa_sample_open(thread);
}

void oa_private_sample_add(struct oa_sample *sample, uintptr_t address, size_t bytes)
{
    oa_sample_add(sample, address, bytes);
}

void oa_private_sample_close(struct oa_sample *sample)
{
    oa_sample_close(sample);
}

void oa_private_end_abruptly(void)
{
    oa_publish_abruptly();
}

bool oa_private_report_so_far(void)
{
    return oa_publish_so_far();
}

bool oa_private_is_rank(void)
{
    return oa_launch_rank() >= 0;
}
