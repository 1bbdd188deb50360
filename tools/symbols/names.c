#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols.h"

char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

/* Cuts off the last pair of brackets, and what follows it. */
static void cut_brackets(char *text, char open, char close)
{
    char *at = strrchr(text, close);
    for (int depth = 0; at && at > text; at--) {
        depth += (*at == close) - (*at == open);
        if (depth == 0) {
            *at = '\0';
            return;
        }
    }
}

/* flang writes _QMphysicsEdensity, with a capital before each part. */
static void join_flang_parts(char *text, const char *raw, size_t size)
{
    size_t length = 0;
    for (; *raw != '\0' && *raw != '.' && length + 3 < size; raw++) {
        if (!isupper((unsigned char)*raw))
            text[length++] = *raw;
        else if (length > 0 && text[length - 1] != ':')
            length = (size_t)(stpcpy(text + length, "::") - text);
    }
    text[length] = '\0';
}

struct name source_name(const char *raw_name)
{
    /* Compilers name a parallel region, a clone or a local static by adding to the name, after a
     * dot.
     */
    struct name name;
    char *stem = strndup(raw_name, strcspn(raw_name, ".@"));
    const char *text = stem ? stem : raw_name, *in_module = strstr(text, "_MOD_");
    char *demangled = strncmp(text, "_Z", 2) == 0 ? __cxa_demangle(text, NULL, NULL, NULL) : NULL;
    size_t length = strlen(text);
    if (demangled) {
        const char *last = strrchr(demangled, ')');
        if (last && !strchr(last, ':'))
            cut_brackets(demangled, '(', ')');
        (void)snprintf(name.text, sizeof name.text, "%s", demangled);
    } else if (in_module > text + 2 && strncmp(text, "__", 2) == 0) {
        (void)snprintf(name.text, sizeof name.text, "%.*s::%s", (int)(in_module - text - 2),
                       text + 2, in_module + strlen("_MOD_"));
    } else if (strncmp(text, "_Q", 2) == 0) {
        join_flang_parts(name.text, text + 2, sizeof name.text);
    } else {
        bool is_fortran = length > 1 && text[length - 1] == '_' && text[length - 2] != '_';
        (void)snprintf(name.text, sizeof name.text, "%.*s", (int)(length - is_fortran), text);
    }
    free(demangled);
    free(stem);
    return name;
}

struct name identifier_of(const char *function)
{
    struct name whole, name = {""};
    (void)snprintf(whole.text, sizeof whole.text, "%s", function);
    if (whole.text[0] != '\0' && whole.text[strlen(whole.text) - 1] == '>')
        cut_brackets(whole.text, '<', '>');
    const char *start = whole.text + strlen(whole.text);
    while (start > whole.text && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
        start--;
    if (!strstr(whole.text, "operator"))
        (void)snprintf(name.text, sizeof name.text, "%s", start);
    return name;
}
