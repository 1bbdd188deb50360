/* The machine that ./vm boots, and where the kernel says that pages lie. */
#ifndef TESTS_NODES_H
#define TESTS_NODES_H

#include <stddef.h>

/* Sets of nodes. A socket is 0 or 1. */
#define DRAM(socket) (1U << (socket))
#define HBM(socket) (4U << (socket))
#define ALL_DRAM (DRAM(0) | DRAM(1))
#define ALL_HBM (HBM(0) | HBM(1))
#define CXL 16U
#define ANY_NODE 31U

/* Binds the calling thread to one CPU of the socket. */
void move_to_socket(int socket);

/* Runs the statement that follows on two OpenMP threads, one bound to each socket. The threads
 * stay there, so the code after it runs on socket 0. */
#define ON_EACH_SOCKET(socket)                                                                     \
    _Pragma("omp parallel num_threads(2)") for (int(socket) = join_socket(); (socket) >= 0;        \
                                                (socket) = -1)
int join_socket(void);

/* The bytes of a block that are resident on these nodes. It touches nothing. */
size_t bytes_on(unsigned nodes, const void *block, size_t size);

/* Each of these first writes to every page, and keeps the contents. */

/* All pages are on these nodes. Returns the block. */
#define EXPECT_ON(nodes, block, size) expect_on_at(__FILE__, __LINE__, nodes, block, size)

/* Each of two nodes holds one half, give or take a huge page or an eighth of a small block. */
#define EXPECT_BLOCKED(nodes, block, size) expect_blocked_at(__FILE__, __LINE__, nodes, block, size)

/* Two nodes share the block, and each quarter of it, evenly. */
#define EXPECT_INTERLEAVED(nodes, block, size)                                                     \
    expect_interleaved_at(__FILE__, __LINE__, nodes, block, size)

void *expect_on_at(const char *file, int line, unsigned nodes, void *block, size_t size);
void expect_blocked_at(const char *file, int line, unsigned nodes, void *block, size_t size);
void expect_interleaved_at(const char *file, int line, unsigned nodes, void *block, size_t size);

/* Takes memory on one node behind ompalloc's back. munmap gives it back. */
void *occupy(unsigned node, size_t size);

/* Leaves a node's free memory, but for SPARED bytes, in fragments that the kernel cannot join to
 * huge pages. */
void fragment(unsigned node, size_t spared);

#endif
