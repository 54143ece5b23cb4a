#include "activity.h"

#include "base/cpu.h"

struct timed_client {
    int64_t time;
    uint64_t key;
};

static struct timed_client rows[BATCH_ROWS];

bool activity_add(struct activity_log *log, const struct row_run *run)
{
    size_t count = 0;
    for (size_t row = run->first; row < run->end; row++)
        rows[count++] =
            (struct timed_client){batch_time(run->batch, row), batch_key(run->batch, row)};
    return spool_write(&log->rows, rows, count * sizeof *rows);
}

void activity_watch(struct activity_log *log, uint64_t client)
{
    constexpr size_t SPARSE = 1024; /* so that most look-ups end at once */
    if (!log->watched.count)
        key_map_reserve(&log->watched, SPARSE);
    uint64_t *place = key_map_at(&log->watched, client);
    if (*place)
        return;
    array_add(&log->clients, (struct activity){});
    *place = log->clients.count;
}

ALWAYS_INLINE void note(struct activity *activity, int64_t time, size_t period)
{
    activity->first = !activity->requests || time < activity->first ? time : activity->first;
    activity->last = !activity->requests || time > activity->last ? time : activity->last;
    activity->requests++;
    activity->periods[period]++;
}

bool activity_count(struct activity_log *log, int64_t start, int64_t span)
{
    log->start = start;
    log->span = span;
    double scale = ACTIVITY_PERIODS / (double)span * (1 - 1e-12);
    for (uint64_t done = 0, size; done < spool_size(&log->rows); done += size) {
        size = spool_size(&log->rows) - done < sizeof rows ? spool_size(&log->rows) - done
                                                           : sizeof rows;
        if (!spool_read(&log->rows, done, rows, size))
            return false;
        size_t count = size / sizeof *rows;
        for (const struct timed_client *row = rows; row < rows + count; row++) {
            size_t period = (size_t)(int)((double)(row->time - start) * scale);
            uint64_t place = key_map_get(&log->watched, row->key);
            note(&log->all, row->time, period);
            if (place)
                note(&log->clients.items[place - 1], row->time, period);
        }
    }
    spool_free(&log->rows);
    return true;
}
