#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bits.h"

enum { HEAD_BYTES = 4096 };

bool oa_output_is_stream(const char *path)
{
    /* These may lead to a regular file, which the shell has opened as the user wants it. */
    static const char *const descriptors[] = {"/dev/std", "/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < OA_COUNT(descriptors); i++)
        if (strncmp(path, descriptors[i], strlen(descriptors[i])) == 0)
            return true;
    struct stat facts;
    return stat(path, &facts) == 0 && (S_ISCHR(facts.st_mode) || S_ISFIFO(facts.st_mode));
}

bool oa_output_is_own(int file, const char *signature)
{
    char head[HEAD_BYTES + 1];
    ssize_t length = TEMP_FAILURE_RETRY(pread(file, head, HEAD_BYTES, 0));
    if (length <= 0)
        return length == 0;
    size_t kept = 0;
    for (ssize_t i = 0; i < length && head[i] != '\0'; i++)
        if (!strchr(" \t\r\n", head[i]))
            head[kept++] = head[i];
    head[kept] = '\0';
    size_t fixed = strcspn(signature, "*");
    return strncmp(head, signature, fixed) == 0 &&
           (signature[fixed] == '\0' || strstr(head + fixed, signature + fixed + 1));
}

int oa_output_open(const char *path, const char *signature)
{
    if (oa_output_is_stream(path))
        return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return -1;
    bool is_own = oa_output_is_own(file, signature);
    if (is_own && ftruncate(file, 0) == 0)
        return file;
    int error = is_own ? errno : EEXIST;
    close(file);
    errno = error;
    return -1;
}

/* A translation would be loaded with malloc. glibc's "C" locale is static, and has none. */
const char *oa_output_error_text(int error)
{
    if (error == EEXIST)
        return "the file holds something else, and is left as it is";
    return strerror_l(error, newlocale(LC_ALL_MASK, "C", (locale_t)0));
}
