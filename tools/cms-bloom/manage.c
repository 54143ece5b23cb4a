/* The actions that deal with whole filters. */
#include "base/io/input.h"
#include "base/io/output.h"
#include "base/io/table.h"
#include "base/program.h"
#include "store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static struct bloom bloom, other;

int action_info(const struct settings *settings, char **operands)
{
    (void)settings;
    store_load(&bloom, operands[0]);
    const struct bloom_parameters *parameters = &bloom.parameters;
    struct bloom_census census = bloom_census(&bloom);

    buffer_printf(&output, "bits\t%" PRIu64 "\nhashes\t%u\nlayers\t%u\n", census.bits,
                  bloom.layers[bloom.layer_count - 1].hashes, bloom.layer_count);
    buffer_printf(&output, "fill\t%.6g\nempty\t%s\n", (double)census.bits_set / (double)census.bits,
                  census.bits_set ? "no" : "yes");
    buffer_printf(&output, "keys\t%.0f\nfalse_positive_probability\t%.3g\n", census.keys,
                  census.false_positives);
    buffer_printf(&output, "grows\t%s\noverfull\t%s\n", parameters->capacity ? "yes" : "no",
                  census.false_positives > parameters->error ? "yes" : "no");
    buffer_printf(&output, "capacity\t%.0f\nerror\t%g\nseed\t%" PRIu64 "\n",
                  parameters->capacity ? (double)parameters->capacity
                                       : bloom_fixed_capacity(parameters),
                  parameters->error, parameters->seed);
    table_align_output();
    return EXIT_SUCCESS;
}

int action_clear(const struct settings *settings, char **operands)
{
    (void)settings;
    store_lock(operands[0]);
    store_load(&other, operands[0]);
    bloom_free(&other);
    bloom_start(&bloom, &other.parameters);
    store_save(&bloom, operands[0]);
    return EXIT_SUCCESS;
}

/* Loads `other`, which must match `bloom`. */
static void load_other(const char *path, const char *first_path)
{
    store_load(&other, path);
    if (!bloom_match(&bloom.parameters, &other.parameters))
        program_fail("%s and %s do not match: %s", first_path, path, error_message());
}

int action_union(const struct settings *settings, char **operands)
{
    (void)settings;
    store_lock(operands[0]);
    char **first = operands + (access(operands[0], F_OK) != 0);
    store_load(&bloom, *first);
    for (char **path = first + 1; *path; path++) {
        load_other(*path, *first);
        program_check(bloom_unite(&bloom, &other));
    }
    store_save(&bloom, operands[0]);
    double rate = bloom_census(&bloom).false_positives;
    if (rate > bloom.parameters.error)
        program_warn(
            "%s is overfull, with a false-positive probability of %.2g: filters to be united "
            "need to be sized for all their keys together",
            operands[0], rate);
    return EXIT_SUCCESS;
}

static int answer(bool proved)
{
    if (!proved && bloom.layer_count > 1)
        program_fail(
            "cannot tell: once a filter has grown, its bits depend on the order of its keys; "
            "give filters that are to be compared a --capacity that holds them");
    return !proved;
}

int action_equal(const struct settings *settings, char **operands)
{
    (void)settings;
    store_load(&bloom, operands[0]);
    load_other(operands[1], operands[0]);
    return !(bloom_covers(&bloom, &other) && bloom_covers(&other, &bloom));
}

int action_contains(const struct settings *settings, char **operands)
{
    (void)settings;
    store_load(&bloom, operands[0]);
    load_other(operands[1], operands[0]);
    return answer(bloom_covers(&bloom, &other));
}

static size_t raw_size(const struct bloom_layer *layer)
{
    return (layer->bits + 7) / 8;
}

int action_export(const struct settings *settings, char **operands)
{
    constexpr int PIECE = 1 << 20;
    (void)settings;
    if (isatty(STDOUT_FILENO))
        program_misuse("the bits are binary: send them to a file or a pipe");
    store_load(&bloom, operands[0]);
    for (uint32_t i = 0; i < bloom.layer_count; i++)
        if (bloom.layers[i].level != i)
            program_fail("%s is an overfull union, which raw bits cannot describe: copy the file",
                         operands[0]);
    for (const struct bloom_layer *layer = bloom.layers; layer < bloom.layers + bloom.layer_count;
         layer++) {
        for (size_t done = 0; done < raw_size(layer); done += PIECE) {
            size_t left = raw_size(layer) - done;
            buffer_add(&output, (const char *)layer->words + done, left < PIECE ? left : PIECE);
            output_flush();
        }
    }
    return EXIT_SUCCESS;
}

static void import_layer(struct bloom_layer *layer, struct input *input)
{
    for (size_t done = 0; done < raw_size(layer);) {
        enum step step = input_require(input, 1);
        program_check(step != STEP_FAILED);
        if (step == STEP_END)
            program_fail(
                "%s has too few bytes for this sizing: give the options of the filter that "
                "was exported",
                input->name);
        struct slice bytes = input_unread(input);
        size_t size = bytes.size < raw_size(layer) - done ? bytes.size : raw_size(layer) - done;
        memcpy((char *)layer->words + done, bytes.data, size);
        input_consume(input, size);
        done += size;
    }
    if (layer->bits % 64 && layer->words[layer->bits / 64] >> layer->bits % 64)
        program_fail("%s has bits set past --bits", input->name);
    bloom_recount(layer);
}

int action_import(const struct settings *settings, char **operands)
{
    static struct input input;
    store_lock(operands[0]);
    if (access(operands[0], F_OK) == 0)
        program_fail("%s exists: import makes a new filter", operands[0]);
    store_create(&bloom, settings);
    program_check(input_open(&input, operands[1]));
    import_layer(bloom.layers, &input);
    for (enum step step; (step = input_require(&input, 1)) != STEP_END;) {
        program_check(step == STEP_READY);
        if (!bloom.parameters.capacity)
            program_fail("%s has too many bytes for --bits %" PRIu64, input.name,
                         bloom.parameters.bits);
        program_check(bloom_grow(&bloom));
        import_layer(&bloom.layers[bloom.layer_count - 1], &input);
    }
    store_save(&bloom, operands[0]);
    return EXIT_SUCCESS;
}
