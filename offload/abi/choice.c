#include "offload/abi/choice.h"

#include <inttypes.h>

#include "offload/base/report.h"

void oa_check_host(const struct oa_location *location, int64_t number, bool is_default)
{
    enum { INITIAL_DEVICE = -1 };
    int count = oa_target_count();
    bool is_mandatory = oa_settings()->offload == OA_OFFLOAD_MANDATORY;
    if (count == 0 && is_mandatory && (is_default || number != 0))
        OA_FATAL("%s: OMP_TARGET_OFFLOAD is mandatory, but there is no device",
                 oa_show_location(location).text);
    if (number < INITIAL_DEVICE || (count > 0 && number > count))
        OA_FATAL("%s: %sdevice %" PRId64 " does not exist: there are %d, and the host is number %d",
                 oa_show_location(location).text, is_default ? "the default " : "", number, count,
                 count);
}
