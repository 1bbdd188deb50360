#include "machine/nodes.h"

#include <stdio.h>
#include <string.h>

int oa_nodes_next(const struct oa_nodes *set, int after)
{
    for (unsigned node = (unsigned)(after + 1); node < OA_MAX_NODES; node = (node / 64 + 1) * 64) {
        unsigned long rest = set->words[node / 64] >> node % 64;
        if (rest != 0)
            return (int)node + __builtin_ctzl(rest);
    }
    return -1;
}

unsigned oa_nodes_count(const struct oa_nodes *set)
{
    unsigned count = 0;
    for (int word = 0; word < OA_NODE_WORDS; word++)
        count += (unsigned)__builtin_popcountl(set->words[word]);
    return count;
}

int oa_nodes_at(const struct oa_nodes *set, size_t position)
{
    OA_NODES_EACH (node, set)
        if (position-- == 0)
            return node;
    return -1;
}

bool oa_nodes_equal(const struct oa_nodes *a, const struct oa_nodes *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

bool oa_nodes_meet(const struct oa_nodes *a, const struct oa_nodes *b)
{
    for (int word = 0; word < OA_NODE_WORDS; word++)
        if (a->words[word] & b->words[word])
            return true;
    return false;
}

void oa_nodes_unite(struct oa_nodes *set, const struct oa_nodes *other)
{
    for (int word = 0; word < OA_NODE_WORDS; word++)
        set->words[word] |= other->words[word];
}

void oa_nodes_intersect(struct oa_nodes *set, const struct oa_nodes *other)
{
    for (int word = 0; word < OA_NODE_WORDS; word++)
        set->words[word] &= other->words[word];
}

void oa_nodes_subtract(struct oa_nodes *set, const struct oa_nodes *other)
{
    for (int word = 0; word < OA_NODE_WORDS; word++)
        set->words[word] &= ~other->words[word];
}

static bool read_node(struct oa_text text, size_t *node)
{
    struct oa_complaint unused;
    return oa_text_to_size(text, node, &unused) == OA_OK && *node < OA_MAX_NODES;
}

bool oa_nodes_from_text(struct oa_text text, struct oa_nodes *set)
{
    struct oa_nodes read = *set = (struct oa_nodes){0};
    while (text.length > 0) {
        struct oa_text range, start;
        size_t first, last;
        oa_text_split(&text, ',', &range);
        bool is_range = oa_text_split(&range, '-', &start);
        if (!read_node(start, &first) || !read_node(is_range ? range : start, &last) ||
            last < first)
            return false;
        while (first <= last)
            oa_nodes_add(&read, (int)first++);
    }
    *set = read;
    return true;
}

struct oa_nodes_text oa_nodes_show(const struct oa_nodes *set)
{
    struct oa_nodes_text shown = {"none"};
    size_t length = 0;
    OA_NODES_EACH (node, set) {
        bool continues = oa_nodes_has(set, node - 1);
        if ((continues && oa_nodes_has(set, node + 1)) || length >= sizeof shown.text)
            continue;
        const char *separator = continues ? "-" : ",";
        length += (size_t)snprintf(shown.text + length, sizeof shown.text - length, "%s%d",
                                   length > 0 ? separator : "", node);
    }
    return shown;
}
