#include "offload/base/peek.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

bool oa_peek(void *to, uintptr_t from, size_t size)
{
    struct iovec local = {to, size}, remote = {(void *)from, size};
    int before = errno;
    long count = syscall(SYS_process_vm_readv, getpid(), &local, 1, &remote, 1, 0);
    /* Some containers forbid the call. */
    bool is_refused = count < 0 && errno != EFAULT;
    errno = before;
    if (is_refused)
        memcpy(to, (const void *)from, size);
    return is_refused || (size_t)count == size;
}
