#include "sketch/countmin/cells.h"

void cells_resize(struct cells *cells, const struct shape *shape, unsigned size)
{
    if (cells->size == size)
        return;
    void *data = memory_aligned(shape_cell_count(shape), size);
    if (cells->data)
        CPU_CHOOSE(cells_kernel)
            ->convert(data, size, cells->data, cells->size, shape_cell_count(shape));
    memory_free(cells->data);
    cells->data = data;
    cells->size = size;
}

void cells_measure(struct cells *cells, const struct shape *shape)
{
    cells->ceiling =
        CPU_CHOOSE(cells_kernel)->largest(cells->data, cells->size, shape_cell_count(shape));
}

void cells_shrink(struct cells *cells, const struct shape *shape)
{
    cells_measure(cells, shape);
    cells_resize(cells, shape, cell_size_for(cells->ceiling));
}

void cells_count(struct cells *cells, const struct shape *shape, struct count_span counts)
{
    const struct cells_kernel *kernel = CPU_CHOOSE(cells_kernel);
    uint32_t step = counts.leaving ? STEP_DOWN : 1;
    uint32_t bits;
    if (!cells->data)
        cells_resize(cells, shape, 1);
    /* Where most lines of the cells will be needed, fetching them in order is much the quicker. */
    size_t size = shape_cell_count(shape) * cells->size;
    for (size_t at = 0;
         cells->data && at < size && 2 * CACHE_LINE * shape->depth * counts.count > size;
         at += CACHE_LINE)
        __builtin_prefetch(cells_from(cells->data, 1, at));
    while ((bits = kernel->update(shape, cells->data, cells->size, counts, step)) >=
           cell_limit(cells->size)) {
        kernel->update(shape, cells->data, cells->size, counts, -step);
        cells_resize(cells, shape, 2 * cells->size);
    }
    cells->ceiling |= bits > cells->ceiling ? bits : 0;
    for (size_t i = 0; i < counts.count; i++)
        cells->total += step * counts.items[i].requests;
}

void cells_add(struct cells *cells, const struct shape *shape, const struct cells *other,
               uint32_t step)
{
    cells_resize(cells, shape, sizeof(uint32_t));
    CPU_CHOOSE(cells_kernel)
        ->add(cells->data, other->data, other->size, shape_cell_count(shape), step);
    cells->ceiling = UINT32_MAX;
    cells->total += step * other->total;
}

void cells_free(struct cells *cells)
{
    memory_free(cells->data);
    *cells = (struct cells){};
}
