#include "sampler/memory_view.h"

#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/bits.h"

void oa_view_open(struct oa_memory_view *view)
{
    view->process = getpid();
    view->fetches = 0;
}

/* NULL if the address cannot be read. */
static char *find(struct oa_memory_view *view, uintptr_t address)
{
    size_t offset = address % OA_VIEW_LINE;
    for (size_t i = oa_min(view->fetches, OA_VIEW_LINES); i-- > 0;)
        if (view->addresses[i] == address - offset)
            return view->lines[i] + offset;
    size_t slot = view->fetches % OA_VIEW_LINES;
    struct iovec to = {view->lines[slot], OA_VIEW_LINE},
                 from = {(void *)(address - offset), OA_VIEW_LINE};
    if (address < OA_VIEW_LINE ||
        syscall(SYS_process_vm_readv, view->process, &to, 1, &from, 1, 0) != OA_VIEW_LINE)
        return NULL;
    view->fetches++;
    view->addresses[slot] = address - offset;
    return view->lines[slot] + offset;
}

size_t oa_view_read(struct oa_memory_view *view, uintptr_t address, void *bytes, size_t size)
{
    size_t done = 0;
    for (const char *found; done < size && (found = find(view, address + done));) {
        size_t count = oa_min(size - done, OA_VIEW_LINE - (address + done) % OA_VIEW_LINE);
        memcpy((char *)bytes + done, found, count);
        done += count;
    }
    return done;
}

void oa_view_write(struct oa_memory_view *view, uintptr_t address, const void *bytes, size_t size)
{
    char *found = find(view, address);
    if (found)
        memcpy(found, bytes, oa_min(size, OA_VIEW_LINE - address % OA_VIEW_LINE));
}
