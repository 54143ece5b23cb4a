/* Numbers, escapes, packed batches and signals. */
#include "../check.h"
#include "base/cgroup.h"
#include "base/clock.h"
#include "base/io/escape.h"
#include "base/io/interrupt.h"
#include "base/io/output.h"
#include "base/io/replace.h"
#include "base/number.h"
#include "base/random.h"
#include "base/rows/batch_bytes.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static int64_t duration(const char *text)
{
    int64_t value;
    return number_parse_duration(slice_of(text), &value) ? value : NEVER;
}

static void test_numbers(void)
{
    uint64_t count;
    CHECK(number_parse_count(slice_of("18446744073709551615"), &count) && count == UINT64_MAX);
    CHECK(!number_parse_count(slice_of("18446744073709551616"), &count));
    CHECK(number_parse_size(slice_of("1.5k"), &count) && count == 1536);
    CHECK(duration("90") == 90 * SECOND && duration("500ms") == SECOND / 2);
    CHECK(duration("0.5m") == 30 * SECOND && duration("1d") == DAY && duration(".1") == 100000);
    CHECK(duration("-0.0000001") == -1 && duration("0.0000019") == 1);
    CHECK(duration("") == NEVER && duration("5x") == NEVER && duration("99999999999d") == NEVER);
    CHECK(time_round_down(-1, 10) == -10 && time_round_down(10, 10) == 10);
}

static void test_words_round_trip(void)
{
    struct random random = random_from_seed(1);
    struct buffer word = {};
    for (int scores = 0; scores < 10000; scores++) {
        uint64_t bytes = random_next(&random);
        struct slice text = {(const char *)&bytes, 1 + random_below(&random, 8)};
        word.size = 0;
        escape_word(&word, text);
        for (size_t at = 0; at < word.size; at++)
            CHECK((unsigned char)word.data[at] > ' ' && word.data[at] != ',');
        CHECK(slice_equals(escape_undo_word(buffer_slice(&word), word.data), text));
    }
    buffer_free(&word);
}

static void test_batch_round_trip(uint32_t servers, int64_t step, bool labelled)
{
    static struct batch batch;
    static struct batch copy;
    struct buffer bytes = {};
    batch_clear(&batch);
    batch.has_times = true;
    for (uint32_t row = 0; row < 1001; row++)
        batch_add(&batch, row * step, row * 97 % servers, ~row,
                  slice_of(labelled && row % 3 ? "tann" : ""));
    batch_pack(&batch, &bytes);
    CHECK(batch_unpack(&copy, buffer_slice(&bytes)) && copy.count == batch.count);
    for (size_t row = 0; row < batch.count; row++)
        CHECK(copy.times[row] == batch.times[row] && copy.servers[row] == batch.servers[row] &&
              batch_key(&copy, row) == batch_key(&batch, row));
    CHECK(!batch_unpack(&copy, (struct slice){bytes.data, 1000}));
    buffer_free(&bytes);
}

static void test_signal_just_before_a_wait(void)
{
    interrupt_allow();
    interrupt_arm();
    CHECK(!output_wait_for(-1, 0));
    raise(SIGTERM);
    CHECK(output_wait_for(-1, clock_steady() + SECOND) && interrupt_signal() == SIGTERM);
}

static void put_file(const char *path, const char *text)
{
    CHECK(replace_with(path, slice_of(text), false));
}

static void test_cgroups(void)
{
    char folder[] = "cgroups-XXXXXX";
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
    CHECK(!mkdir("a", 0700) && !mkdir("a/b", 0700) && !mkdir("memory", 0700));
    put_file("list", "0::/a/b\n");
    put_file("a/b/memory.max", "max\n");
    CHECK(cgroup_memory_limit("list", ".") == UINT64_MAX);
    put_file("a/memory.max", "5000\n");
    CHECK(cgroup_memory_limit("list", ".") == 5000);
    put_file("list", "5:cpu:/a\n4:memory:/docker/x\n0::/\n");
    put_file("memory/memory.limit_in_bytes", "7000\n");
    CHECK(cgroup_memory_limit("list", ".") == 7000);
}

int main(void)
{
    test_cgroups();
    test_numbers();
    test_words_round_trip();
    test_batch_round_trip(256, 1, false);
    test_batch_round_trip(257, -1, false);
    test_batch_round_trip(70000, DAY, false);
    test_batch_round_trip(5, 0, true);
    test_signal_just_before_a_wait();
}
