/* A circular, doubly linked list whose links live inside its items. */
#ifndef OA_BASE_LIST_H
#define OA_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

struct oa_list {
    struct oa_list *next, *previous;
};

#define OA_LIST_INITIALIZER(list) {&(list), &(list)}
#define OA_ITEM(link, type, member) ((type *)((char *)(link) - offsetof(type, member)))

/* The body may remove the current link, and no other. */
#define OA_LIST_EACH(link, list)                                                                   \
    for (struct oa_list * (link) = (list)->next, *link##_next = (link)->next; (link) != (list);    \
         (link) = link##_next, link##_next = (link)->next)

static inline void oa_list_init(struct oa_list *list)
{
    list->next = list->previous = list;
}

static inline bool oa_list_is_empty(const struct oa_list *list)
{
    return list->next == list;
}

static inline void oa_list_prepend(struct oa_list *list, struct oa_list *link)
{
    link->next = list->next;
    link->previous = list;
    list->next->previous = link;
    list->next = link;
}

static inline void oa_list_append(struct oa_list *list, struct oa_list *link)
{
    oa_list_prepend(list->previous, link);
}

static inline void oa_list_remove(struct oa_list *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

#endif
