// Vectors, small and large, and a static array in a namespace.
#include <vector>

#include "user_time.h"

namespace solver
{
double weights[1 << 17];

struct Mesh {
    std::vector<double> input, cells;
    std::vector<std::vector<double>> rows;

    __attribute__((noinline)) void grow()
    {
        input.resize(1 << 18); /* INPUT */
        cells.resize(1 << 18); /* CELLS */
        rows.resize(1 << 10);
        for (auto &row : rows)
            row.resize(1 << 7); /* ROW */
    }
};
} // namespace solver

int main()
{
    solver::Mesh mesh;
    mesh.grow();
    volatile double *cells = mesh.cells.data(), *weights = solver::weights;
    while (user_time() < 0.7) {
        for (size_t i = 0; i < mesh.rows.size(); i++) {
            const double *row = mesh.rows[i].data();
            for (size_t j = 0; j < 128; j++)
                cells[256 * i + j] = row[j] * weights[128 * i + j];
        }
    }
}
