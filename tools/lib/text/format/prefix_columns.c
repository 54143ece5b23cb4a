#include "text/format/prefix_columns.h"

#include "text/scan/address.h"
#include "text/scan/fields.h"
#include "text/scan/scan.h"

constexpr int MOST_WORDS = 64;

static int column_named(const struct format *format, const char *name)
{
    int column = 0;
    for (struct slice rest = slice_of(format->columns); !slice_is(slice_cut(&rest, ' '), name);)
        column++;
    return column;
}

/* Returns how many words come before the time, or -1. */
static int words_before_time(struct slice line, struct slice *words)
{
    bool open = false;
    for (int count = 0; line.data && count < MOST_WORDS; count++) {
        words[count] = slice_trim(fields_take(&line, SEPARATOR_BLANKS, &open));
        if (timestamp_is_bracketed(words[count]))
            return count;
    }
    return -1;
}

static bool ends_in_comma(struct slice word)
{
    return slice_end(word)[-1] == ',';
}

bool prefix_columns_find(const struct format *format, struct slice line,
                         struct prefix_columns *shifts)
{
    *shifts = (struct prefix_columns){.last_word = {"", 0}};
    if (!(format->traits & FORMAT_PREFIXED))
        return true;
    struct slice words[MOST_WORDS];
    int extra = words_before_time(line, words) - column_named(format, "time");
    if (extra < 0)
        return false;
    const struct slice *client = words + column_named(format, "client");
    /* From the left, because a user's name is the client's to choose, and may look like anything.
     */
    bool has_user = strstr(format->columns, "user");
    int prefix = has_user ? 0 : extra;
    while (prefix < extra &&
           !(address_is_written_out(client[prefix]) && slice_is(client[prefix + 1], "-") &&
             !slice_is(client[prefix + 2], "-")))
        prefix++;
    /* That is a syslog host and tag before HAProxy's client. */
    if (has_user && !slice_is(client[prefix + 1], "-") &&
        address_is_written_out(client[prefix + 2]))
        return false;
    shifts->user_words = extra - prefix;
    /* A list of proxies may be followed, with no comma, by the address that connected. */
    int start = prefix - (prefix > 1 && ends_in_comma(client[prefix - 2]) &&
                          address_is_written_out(client[prefix - 1]));
    while (start && ends_in_comma(client[start - 1]))
        start--;
    shifts->proxies = prefix - start;
    shifts->prefix = start;
    shifts->last_word = start ? words[start - 1] : shifts->last_word;
    return true;
}

static void add_nameless(struct names *names, int count)
{
    for (int i = 0; i < count; i++)
        names_add(names, (struct slice){(const char *)&(uint32_t){names->count}, sizeof(uint32_t)});
}

void prefix_columns_name(const struct format *format, struct prefix_columns shifts,
                         struct names *names)
{
    add_nameless(names, shifts.prefix);
    for (struct slice rest = slice_of(format->columns); rest.size;) {
        struct slice name = slice_cut(&rest, ' ');
        names_add(names, name);
        add_nameless(names, slice_is(name, "client") ? shifts.proxies
                            : slice_is(name, "user") ? shifts.user_words
                                                     : 0);
    }
}
