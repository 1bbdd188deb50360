/* Registers unwinding tables, as a just-in-time compiler does. The unwinder sorts them at their
 * first use, with memory from malloc and its own lock held, and a report unwinds in malloc. */
#include <execinfo.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "abi/loading/require.h"

void __register_frame(void *tables); // NOLINT(bugprone-reserved-identifier, cert-dcl*)

/* The segment starts with four bytes of formats, and then the distance to the tables. */
static int register_tables(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (size_t i = 0; i < program->dlpi_phnum; i++) {
        if (program->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            int32_t *words = (int32_t *)(program->dlpi_addr + program->dlpi_phdr[i].p_vaddr);
            __register_frame((char *)&words[1] + words[1]);
        }
    }
    return 1;
}

int main(void)
{
    void *frames[8];
    alarm(30);
    dl_iterate_phdr(register_tables, NULL);
    REQUIRE(backtrace(frames, 8) > 1);
    return 0;
}
