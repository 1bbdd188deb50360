#include "program.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_program(const char *name)
{
    if (strchr(name, '/'))
        return open(name, O_RDONLY | O_CLOEXEC);
    for (const char *folders = getenv("PATH"); folders && *folders;) {
        char path[PATH_MAX];
        const char *end = strchrnul(folders, ':');
        int length = (int)(end - folders);
        (void)snprintf(path, sizeof path, "%.*s%s%s", length, folders, length ? "/" : "", name);
        if (access(path, X_OK) == 0)
            return open(path, O_RDONLY | O_CLOEXEC);
        folders = *end ? end + 1 : end;
    }
    return -1;
}

static bool is_static(int file)
{
    Elf64_Ehdr header;
    if (pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    for (unsigned i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, offset) != sizeof segment ||
            segment.p_type == PT_INTERP)
            return false;
    }
    return header.e_phnum > 0;
}

static bool changes_identity(int file)
{
    struct stat facts;
    return fstat(file, &facts) == 0 && (((facts.st_mode & S_ISUID) && facts.st_uid != getuid()) ||
                                        ((facts.st_mode & S_ISGID) && facts.st_gid != getgid()));
}

const char *why_program_ignores_preload(const char *name)
{
    int file = open_program(name);
    if (file < 0)
        return NULL;
    const char *reason = is_static(file)          ? "it is statically linked"
                         : changes_identity(file) ? "it is set-user-ID or set-group-ID"
                                                  : NULL;
    close(file);
    return reason;
}
