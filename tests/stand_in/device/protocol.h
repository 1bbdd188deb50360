/* What a stand-in and a GPU's process say to each other. The stand-in asks, and each request ends
 * with DONE. While a kernel runs, the process asks back for each piece of memory that it meets. */
#ifndef STAND_IN_PROTOCOL_H
#define STAND_IN_PROTOCOL_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

#include "../../gpusim/engine.h"
#include "../core/store.h"

/* The process's files. Its stdout and stderr are files too, which the stand-in passes on. */
enum { SOCKET_FILE = 0, STORE_FILE = 3 };

enum topic {
    LOAD,        /* an image follows; DONE has the module, or 0, and the span of its variables */
    UNLOAD,      /* of the module in `value`, as are the next two */
    FIND_GLOBAL, /* a name follows; DONE has the span */
    FIND_KERNEL, /* a name follows; DONE has the kernel */
    LAUNCH,      /* a struct gpusim_launch and the arguments follow; DONE has a gpusim_status */
    REACH,       /* for the address in `value`; DONE has the pages of the store to map, or none */
    DONE,
};

struct message {
    uint64_t topic, value;
    struct span span;
    size_t following; /* bytes */
};

static inline bool send_bytes(int socket, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t step = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (step < 0 && errno != EINTR)
            return false;
        done += step > 0 ? step : 0;
    }
    return true;
}

static inline bool receive_bytes(int socket, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t step = recv(socket, (char *)bytes + done, size - done, 0);
        if (step == 0 || (step < 0 && errno != EINTR))
            return false;
        done += step > 0 ? step : 0;
    }
    return true;
}

#endif
