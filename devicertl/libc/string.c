/* <string.h>, without the functions that need a locale or keep state. */
#include "libc/libc.h"

/* The back ends expand these three in place, and never as calls. */
OA_WEAK void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    return __builtin_memcpy(to, from, size);
}

OA_WEAK void *memmove(void *to, const void *from, size_t size)
{
    return __builtin_memmove(to, from, size);
}

OA_WEAK void *memset(void *to, int byte, size_t size)
{
    return __builtin_memset(to, byte, size);
}

OA_WEAK int memcmp(const void *left, const void *right, size_t size)
{
    const unsigned char *one = left, *other = right;
    for (size_t i = 0; i < size; i++)
        if (one[i] != other[i])
            return one[i] - other[i];
    return 0;
}

OA_WEAK int bcmp(const void *left, const void *right, size_t size)
{
    return memcmp(left, right, size);
}

OA_WEAK void *memchr(const void *bytes, int byte, size_t size)
{
    for (const unsigned char *at = bytes; size > 0; at++, size--)
        if (*at == (unsigned char)byte)
            return (void *)at;
    return NULL;
}

OA_WEAK size_t strnlen(const char *string, size_t most)
{
    size_t length = 0;
    while (length < most && string[length])
        length++;
    return length;
}

OA_WEAK size_t strlen(const char *string)
{
    return strnlen(string, SIZE_MAX);
}

OA_WEAK int strncmp(const char *left, const char *right, size_t most)
{
    for (size_t i = 0; i < most; i++)
        if (left[i] != right[i] || !left[i])
            return (unsigned char)left[i] - (unsigned char)right[i];
    return 0;
}

OA_WEAK int strcmp(const char *left, const char *right)
{
    return strncmp(left, right, SIZE_MAX);
}

OA_WEAK char *strcpy(char *restrict to, const char *restrict from)
{
    return memcpy(to, from, strlen(from) + 1);
}

OA_WEAK char *strncpy(char *restrict to, const char *restrict from, size_t size)
{
    size_t length = strnlen(from, size);
    memset(to + length, 0, size - length);
    return memcpy(to, from, length);
}

OA_WEAK char *strncat(char *restrict to, const char *restrict from, size_t most)
{
    char *end = to + strlen(to);
    size_t length = strnlen(from, most);
    memcpy(end, from, length);
    end[length] = '\0';
    return to;
}

OA_WEAK char *strcat(char *restrict to, const char *restrict from)
{
    return strncat(to, from, SIZE_MAX);
}

OA_WEAK char *strchr(const char *string, int letter)
{
    return memchr(string, letter, strlen(string) + 1);
}

OA_WEAK char *strrchr(const char *string, int letter)
{
    for (size_t i = strlen(string) + 1; i-- > 0;)
        if (string[i] == (char)letter)
            return (char *)string + i;
    return NULL;
}

OA_WEAK char *strstr(const char *string, const char *part)
{
    for (size_t length = strlen(part); strncmp(string, part, length) != 0; string++)
        if (!*string)
            return NULL;
    return (char *)string;
}

static size_t span(const char *string, const char *letters, bool are_among)
{
    size_t length = 0;
    while (string[length] && (strchr(letters, string[length]) != NULL) == are_among)
        length++;
    return length;
}

OA_WEAK size_t strspn(const char *string, const char *letters)
{
    return span(string, letters, true);
}

OA_WEAK size_t strcspn(const char *string, const char *letters)
{
    return span(string, letters, false);
}

OA_WEAK char *strpbrk(const char *string, const char *letters)
{
    string += span(string, letters, false);
    return *string ? (char *)string : NULL;
}
