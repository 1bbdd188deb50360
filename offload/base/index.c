/* A B+ tree whose nodes hold the ranges themselves, so that a search never follows a value.
 *
 * The key is a range's end, and an inner node's key is exactly the last end in that child. One
 * descent therefore finds the range that holds an address or else the next one, and leaves need no
 * links. Full nodes are split on the way down, so running out of memory leaves the tree whole. */
#include "offload/base/index.h"

#include "offload/base/records.h"
#include "offload/base/report.h"

enum { GROUP = 5, SLOTS = 4 * GROUP, MERGE_AT = 2 * SLOTS / 3 };

/* Unused slots have this end, which lets a search ignore the count. */
#define NO_END UINTPTR_MAX

struct oa_index_node {
    size_t count;
    uintptr_t ends[SLOTS];
    struct slot {
        uintptr_t begin; /* in leaves only */
        void *value;     /* in an inner node, the child */
    } slots[SLOTS];
};

typedef struct oa_index_node node;

/* How many ends are at or below ADDRESS. It has no branches, since a search's would be random. */
static inline size_t rank(const node *in, uintptr_t address)
{
    const uintptr_t *ends = in->ends;
    size_t at = GROUP * ((size_t)(ends[GROUP - 1] <= address) + (ends[2 * GROUP - 1] <= address) +
                         (ends[3 * GROUP - 1] <= address));
    ends += at;
    return at + (ends[0] <= address) + (ends[1] <= address) + (ends[2] <= address) +
           (ends[3] <= address) + (ends[4] <= address);
}

void *oa_index_next(const struct oa_index *index, uintptr_t address, struct oa_range *range)
{
    if (index->count == 0)
        return NULL;
    const node *in = index->root;
    size_t at = rank(in, address);
    if (at >= in->count)
        return NULL;
    // NOLINTBEGIN(clang-analyzer-security.ArrayBound): a child's last end is its parent's, above
    // ADDRESS
    for (unsigned level = index->height; level > 0; level--) {
        in = in->slots[at].value;
        /* In a large tree the node is not cached. Its lines then arrive together, not in turn. */
        for (size_t offset = OA_CACHE_LINE; offset < sizeof *in; offset += OA_CACHE_LINE)
            __builtin_prefetch((const char *)in + offset);
        at = rank(in, address);
    }
    *range = (struct oa_range){in->slots[at].begin, in->ends[at]};
    return in->slots[at].value;
    // NOLINTEND(clang-analyzer-security.ArrayBound)
}

/* ---- Changing one node ---- */

static node *new_node(void)
{
    node *made = oa_alloc(sizeof *made, oa_records);
    if (made) {
        made->count = 0;
        for (size_t i = 0; i < SLOTS; i++)
            made->ends[i] = NO_END;
    }
    return made;
}

static uintptr_t last_end(const node *in)
{
    return in->ends[in->count - 1];
}

static void put(node *in, size_t at, uintptr_t end, struct slot slot)
{
    for (size_t i = in->count++; i > at; i--) {
        in->ends[i] = in->ends[i - 1];
        in->slots[i] = in->slots[i - 1];
    }
    in->ends[at] = end;
    in->slots[at] = slot;
}

static void take(node *in, size_t at)
{
    for (in->count--; at < in->count; at++) {
        in->ends[at] = in->ends[at + 1];
        in->slots[at] = in->slots[at + 1];
    }
    in->ends[in->count] = NO_END;
}

/* Appends FROM's slots, from FIRST on, to TO. */
static void move_tail(node *from, size_t first, node *to)
{
    for (size_t i = first; i < from->count; i++) {
        put(to, to->count, from->ends[i], from->slots[i]);
        from->ends[i] = NO_END;
    }
    from->count = first;
}

/* ---- Inserting ---- */

/* Ranges often come in ascending order. Halving would then leave every node half empty. */
static bool split_child(node *parent, size_t at, uintptr_t new_end)
{
    node *left = parent->slots[at].value, *right = new_node();
    if (!right)
        return false;
    move_tail(left, new_end > last_end(left) ? SLOTS - 1 : SLOTS / 2, right);
    parent->ends[at] = last_end(left);
    put(parent, at + 1, last_end(right), (struct slot){.value = right});
    return true;
}

/* IN is not full. */
static bool insert_below(node *in, unsigned level, struct oa_range range, void *value)
{
    size_t at = rank(in, range.begin);
    if (level == 0) {
        put(in, at, range.end, (struct slot){range.begin, value});
        return true;
    }
    at = oa_min(at, in->count - 1);
    if (((node *)in->slots[at].value)->count == SLOTS) {
        if (!split_child(in, at, range.end))
            return false;
        at += range.end > in->ends[at];
    }
    if (!insert_below(in->slots[at].value, level - 1, range, value))
        return false;
    in->ends[at] = oa_max(in->ends[at], range.end);
    return true;
}

bool oa_index_insert(struct oa_index *index, struct oa_range range, void *value)
{
    if (!index->root || index->root->count == SLOTS) {
        node *root = new_node();
        if (!root)
            return false;
        if (index->root) {
            put(root, 0, last_end(index->root), (struct slot){.value = index->root});
            index->height++;
        }
        index->root = root;
    }
    if (!insert_below(index->root, index->height, range, value))
        return false;
    index->count++;
    return true;
}

void oa_index_require(struct oa_index *index, struct oa_range range, void *value)
{
    if (!oa_index_insert(index, range, value))
        OA_FATAL("the offload runtime has no memory for its records");
}

/* ---- Removing ---- */

static void merge_if_sparse(node *parent, size_t at)
{
    node *left = parent->slots[at].value, *right = parent->slots[at + 1].value;
    if (left->count + right->count > MERGE_AT)
        return;
    move_tail(right, 0, left);
    parent->ends[at] = last_end(left);
    take(parent, at + 1);
    oa_free(right);
}

static void remove_below(node *in, unsigned level, uintptr_t begin)
{
    size_t at = rank(in, begin);
    if (level == 0) {
        take(in, at);
        return;
    }
    node *child = in->slots[at].value;
    remove_below(child, level - 1, begin);
    if (child->count == 0) {
        take(in, at);
        oa_free(child);
        return;
    }
    in->ends[at] = last_end(child);
    if (at + 1 < in->count)
        merge_if_sparse(in, at);
    if (at > 0)
        merge_if_sparse(in, at - 1);
}

void oa_index_remove(struct oa_index *index, struct oa_range range)
{
    remove_below(index->root, index->height, range.begin);
    index->count--;
    /* The last leaf stays, even when empty, for the next range. */
    while (index->height > 0 && index->root->count == 1) {
        node *old = index->root;
        index->root = old->slots[0].value;
        index->height--;
        oa_free(old);
    }
}
