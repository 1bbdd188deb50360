/* Orders a function's blocks so that each comes after all that lead to it, ways back aside, and
 * the blocks of a loop stay together. The engine runs the lanes at the lowest site first, so lanes
 * that have left a branch or a loop wait there for the others, as on a GPU.
 *
 * The strongly connected components of a region are put in topological order. Each that is a loop
 * is then a region of its own, less the edges into its head. */
#include "retarget.h"

#include <stdlib.h>

struct node {
    size_t region; /* the head of the innermost loop found around it, or the number of blocks */
    size_t visit;  /* in the search of that region; 0 before */
    size_t lowest; /* the earliest visit that it reaches */
    bool is_open;  /* visited, and in no component yet */
    bool is_loop;
};

struct search {
    const struct graph *graph;
    bool is_mirrored;
    struct node *nodes;
    size_t *open, open_count;
    size_t *heads, head_count; /* of finished components; the first in the order is on top */
    size_t visits;
    struct block_sites *sites;
    uint32_t *next_site;
};

static int compare_blocks(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)*(const LLVMBasicBlockRef *)left;
    uintptr_t b = (uintptr_t)*(const LLVMBasicBlockRef *)right;
    return (a > b) - (a < b);
}

size_t block_index(const struct graph *graph, LLVMBasicBlockRef block)
{
    LLVMBasicBlockRef *found =
        bsearch(&block, graph->blocks, graph->count, sizeof(LLVMBasicBlockRef), compare_blocks);
    return found - graph->blocks;
}

struct graph graph_of(LLVMValueRef function)
{
    struct graph graph = {.count = LLVMCountBasicBlocks(function)};
    graph.blocks = allocate(graph.count, sizeof(LLVMBasicBlockRef));
    LLVMGetBasicBlocks(function, graph.blocks);
    qsort(graph.blocks, graph.count, sizeof(LLVMBasicBlockRef), compare_blocks);
    graph.entry = block_index(&graph, LLVMGetEntryBasicBlock(function));
    return graph;
}

static void visit(struct search *search, size_t block, size_t region);

/* Visits the successors of BLOCK that lie in REGION. */
static void follow(struct search *search, size_t block, size_t region)
{
    struct node *node = &search->nodes[block];
    LLVMValueRef end = LLVMGetBasicBlockTerminator(search->graph->blocks[block]);
    unsigned count = LLVMGetNumSuccessors(end);
    for (unsigned i = 0; i < count; i++) {
        unsigned which = search->is_mirrored ? i : count - 1 - i;
        size_t index = block_index(search->graph, LLVMGetSuccessor(end, which));
        struct node *next = &search->nodes[index];
        if (next->region != region)
            continue;
        node->is_loop |= index == block;
        if (!next->visit)
            visit(search, index, region);
        if (next->is_open && next->lowest < node->lowest)
            node->lowest = next->lowest;
    }
}

/* Tarjan's algorithm. */
static void visit(struct search *search, size_t block, size_t region)
{
    struct node *node = &search->nodes[block];
    node->visit = node->lowest = ++search->visits;
    node->is_open = true;
    search->open[search->open_count++] = block;
    follow(search, block, region);
    if (node->lowest != node->visit)
        return;
    for (size_t member; (member = search->open[--search->open_count]) != block;) {
        search->nodes[member] = (struct node){.region = block};
        node->is_loop = true;
    }
    node->is_open = false;
    search->heads[search->head_count++] = block;
}

/* Numbers the components above the first BELOW. */
static void number(struct search *search, size_t below)
{
    while (search->head_count > below) {
        size_t head = search->heads[--search->head_count], rest = search->head_count;
        search->sites[head].first = *search->next_site;
        for (LLVMValueRef at = LLVMGetFirstInstruction(search->graph->blocks[head]); at;
             at = LLVMGetNextInstruction(at))
            ++*search->next_site;
        if (!search->nodes[head].is_loop)
            continue;
        follow(search, head, head);
        number(search, rest);
        search->sites[head].loop_end = (*search->next_site)++;
    }
}

struct block_sites *order_blocks(const struct graph *graph, bool is_mirrored, uint32_t *next_site)
{
    struct search search = {
        .graph = graph,
        .is_mirrored = is_mirrored,
        .nodes = allocate(graph->count, sizeof(struct node)),
        .open = allocate(graph->count, sizeof(size_t)),
        .heads = allocate(graph->count, sizeof(size_t)),
        .sites = allocate(graph->count, sizeof(struct block_sites)),
        .next_site = next_site,
    };
    for (size_t i = 0; i < graph->count; i++)
        search.nodes[i].region = graph->count;
    visit(&search, graph->entry, graph->count);
    number(&search, 0);
    free(search.nodes);
    free(search.open);
    free(search.heads);
    return search.sites;
}
