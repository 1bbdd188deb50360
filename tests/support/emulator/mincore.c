/* QEMU passes mincore straight on, and so writes a byte for each of this machine's pages, past the
 * end of the program's vector. This gives one for each of the pages that the program is told of. */
#include <sys/syscall.h>
#include <unistd.h>

enum { REAL_PAGE = 4096, MOST_PARTS = 16 };

int mincore(void *start, size_t length, unsigned char *vector)
{
    size_t page = (size_t)getpagesize();
    for (size_t done = 0; done < length; done += page, vector++) {
        unsigned char parts[MOST_PARTS] = {0};
        if (syscall(SYS_mincore, (char *)start + done, page, parts) != 0)
            return -1;
        *vector = 0;
        for (size_t i = 0; i < page / REAL_PAGE; i++)
            *vector |= parts[i] & 1;
    }
    return 0;
}
