#include "text/read/usual_rows.h"

#include "text/scan/fields.h"

/* Each field must be a word of its own, before any quote. */
void usual_rows_learn(struct usual_rows *usual, const struct record_reader *reader)
{
    const struct slice *fields = reader->splitter.record.fields;
    struct slice rest = reader->splitter.record.whole;
    if (!reader->detected.layout.pattern || reader->reading.expression)
        return;
    int unplaced = 0;
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        usual->words[role] = NO_COLUMN;
        unplaced += fields[role].data != nullptr;
    }
    for (int number = 0; unplaced && rest.data && number < ROW_SHAPE_COLUMNS; number++) {
        struct slice word = slice_trim(fields_take(&rest, SEPARATOR_BLANKS, &(bool){false}));
        if (memchr(word.data, '"', word.size))
            break;
        bool is_time = timestamp_is_bracketed(word);
        word = (struct slice){word.data + is_time, word.size - (is_time ? 2 : 0)};
        for (enum role role = 0; role < ROLE_COUNT; role++) {
            if (word.data == fields[role].data && word.size == fields[role].size &&
                is_time == (role == ROLE_TIME)) {
                usual->words[role] = number;
                unplaced--;
            }
        }
    }
    /* With no server to check, a word in a prefix could turn into one unseen. */
    usual->knows_words =
        !unplaced && usual->words[ROLE_TIME] != NO_COLUMN &&
        (fields[ROLE_SERVER].data || (!reader->splitter.record.container.data &&
                                      layout_server_leads(&reader->detected.layout)));
}

/* The kernel takes only servers that have been chosen before, and sift_rows does the rest. */
static bool can_choose(const struct record_reader *reader)
{
    const struct selection *selection = &reader->files.selection;
    for (size_t i = 0; i < selection->condition_count; i++) {
        const struct condition *condition = &selection->conditions[i];
        bool by_text = condition->pattern || condition->texts.count || reader->reading.text_clients;
        if (condition->role == ROLE_COUNT || (condition->role == ROLE_CLIENT && by_text))
            return false;
    }
    return !layout_has(&reader->detected.layout, FIELD_CLIENT_PORT) &&
           !(reader->reading.untimed && read_chooses_by_time(&reader->reading));
}

/* Drops those rows, from `first` on, whose time or client is not chosen. */
static void sift_rows(struct file_set *files, struct batch *batch, uint32_t first)
{
    const struct selection *selection = &files->selection;
    uint32_t kept = first;
    for (uint32_t row = first; row < batch->count; row++) {
        bool chosen = !batch->has_times || selection_takes_time(selection, batch->times[row]);
        for (size_t i = 0; chosen && i < selection->condition_count; i++)
            chosen = selection->conditions[i].role != ROLE_CLIENT ||
                     condition_takes_client(&selection->conditions[i], batch, row);
        batch->times[kept] = batch->times[row];
        batch->servers[kept] = batch->servers[row];
        batch->clients[kept] = batch->clients[row];
        kept += chosen;
    }
    files->unchosen += batch->count - kept;
    batch->count = kept;
}

/* False if the kernel cannot read lines of this layout. */
static bool describe_rows(const struct usual_rows *usual, struct record_reader *reader,
                          struct row_shape *shape)
{
    const struct layout *layout = &reader->detected.layout;
    bool is_plain_table = layout->separator && !layout->prefixed;
    if (!(is_plain_table || usual->knows_words || reader->splitter.found.count) ||
        !can_choose(reader) || reader->trailer_lines || reader->reading.purpose == READ_KEYS ||
        (reader->reading.text_clients && !layout_has(layout, ROLE_SERVER)))
        return false;
    const int *columns = layout->pattern ? usual->words : layout->columns;
    bool two_fields = layout_has(layout, FIELD_TIME_OF_DAY);
    *shape = (struct row_shape){
        .separator = layout->pattern ? SEPARATOR_BLANKS : layout->separator,
        .time = columns[ROLE_TIME],
        .server = columns[ROLE_SERVER],
        .client = columns[ROLE_CLIENT],
        .time_end = two_fields ? layout->columns[FIELD_TIME_OF_DAY] : columns[ROLE_TIME],
        .column_count = layout->column_count,
        .client_has_port = layout_has_client_port(layout),
        .integer_clients = !layout->own_client,
        .anchor = layout->pattern ? columns[ROLE_TIME] : NO_COLUMN,
        .text_clients = reader->reading.text_clients,
        .only_server = usual->file_server,
        .cache = usual->cache,
        .found = reader->splitter.found.items,
        .times = &reader->values.times,
    };
    shape->plain = shape->time <= 0 && shape->server == shape->time + 1 && !two_fields &&
                   shape->client == shape->server + 1 && !reader->reading.time_format &&
                   layout->column_count == (size_t)shape->client + 1;
    for (enum role role = 0; role < ROLE_COUNT; role++)
        if (columns[role] >= ROW_SHAPE_COLUMNS - 1)
            return false;
    return (layout->separator != SEPARATOR_BLANKS || layout->column_count < ROW_SHAPE_COLUMNS) &&
           (shape->server >= 0 || shape->only_server != NAMES_ABSENT) &&
           (!two_fields || shape->time_end == shape->time + 1);
}

void usual_rows_take(const struct usual_rows *usual, struct record_reader *reader,
                     struct batch *batch)
{
    struct row_shape shape;
    uint32_t first = batch->count;
    if (describe_rows(usual, reader, &shape))
        reader->text.kernel->usual_rows(&reader->text.lines, &shape, batch);
    if (reader->reading.where.count || read_chooses_by_time(&reader->reading))
        sift_rows(&reader->files, batch, first);
}
