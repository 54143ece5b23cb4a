#include "text/format/log_format.h"

#include "base/containers/names.h"
#include "base/error.h"

#include <ctype.h>

/* One word, or a list of them as in X-Forwarded-For and $upstream_addr. */
#define WORDS     "\\S++(?:(?<=,) \\S++| : \\S++)*+"
#define ANY_TEXT  ".*?"
#define USER_NAME "\"\"|(?:\\\\\"|[^\"])*?"

/* Variables whose values have a shape of their own when they stand outside quotes. */
static const struct variable {
    const char *name, *shape;
    const char *group; /* if it is not the name */
} variables[] = {
    {"remote_user", USER_NAME}, {"time_local", "[^\\s\\[]+ [+-]\\d{4}"},
    {"request", ANY_TEXT},      {"http_host"},
    {"http_x_forwarded_for"},

};

/* These hold inside quotes too. They are what tells one of our formats from another. */
static const struct variable own_variables[] = {
    {"client", "(?!- )[^\\s\"]++(?:(?<=,) [^\\s\"]++)*+"},
    {"client_in_brackets", "[^\\]]+", "client"},
    {"client_and_port", "\\S+:\\d+", "client"},
    {"client_list", "[^\"]*", "client"},
    {"ident", "[^\\s.:]+"},
    {"user", USER_NAME},
    {"time", "[^\\[\\]:]+:[^\\[\\]]+"},
    {"seconds", "\\d{9,10}\\.\\d+", "time"},
    {"host", "[^\\s,]*[^\\s,:|]", "server"},
    {"full_host", "(?![\\d.]+ )[^\\s,.:]*+[.:][^\\s,]*[\\w\\]]", "server"},
    {"backend_and_name", "(?<backend>[^\\s/]+)/(?<name>\\S+)", "server"},
    {"quoted_backend_and_name", "(?<backend>[^\"]*)\" \"(?<name>[^\"]*)", "server"},
    {"url", "error:\\S+|(?:\\w+://)?(?:[^\\s/@]*@)?(?<server>[^\\s/?]+)\\S*"},
    {"result", "[A-Z_]+/\\d+"},
    {"status", "-|-?\\d+"},
    {"count", "\\d+"},
    {"milliseconds", "\\d+ms"},
    {"upstream_url", "[^\\s\"]*"},
};

/* Apache's directives, by their letters. */
static const char *const directives[128] = {
    ['a'] = "remote_addr",
    ['A'] = "server_addr",
    ['b'] = "body_bytes_sent",
    ['B'] = "body_bytes_sent",
    ['D'] = "microseconds",
    ['f'] = "request_filename",
    ['h'] = "remote_addr",
    ['H'] = "server_protocol",
    ['I'] = "request_length",
    ['k'] = "keepalives",
    ['l'] = "ident",
    ['L'] = "request_id",
    ['m'] = "request_method",
    ['O'] = "bytes_sent",
    ['p'] = "server_port",
    ['P'] = "pid",
    ['q'] = "query",
    ['r'] = "request",
    ['R'] = "handler",
    ['s'] = "status",
    ['S'] = "bytes_transferred",
    ['T'] = "request_time",
    ['u'] = "remote_user",
    ['U'] = "uri",
    ['v'] = "server_name",
    ['V'] = "host",
    ['X'] = "connection_status",
};

struct translation {
    struct slice rest;
    struct log_format *result;
    struct names named;
    bool own;
    bool is_loose;  /* a value may hold what ends it, so only the whole line shows where it does */
    char last_mark; /* the latest punctuation outside a value */
};

static void add_literal(struct translation *to, char byte)
{
    struct buffer *out = &to->result->expression;
    to->last_mark = byte;
    if (to->own && (byte == '{' || byte == '}'))
        buffer_add_string(out, byte == '{' ? "(?:" : ")?");
    else if (byte == ' ')
        buffer_add_string(out, " +");
    else
        buffer_printf(out, isalnum((unsigned char)byte) ? "%c" : "\\x%02x", (unsigned char)byte);
}

/* A value with no shape of its own runs up to whatever the format has next. */
static void add_shape(struct translation *to, const char *shape)
{
    struct buffer *out = &to->result->expression;
    size_t at = to->own ? strspn(to->rest.data, "{}") : 0;
    char next = at < to->rest.size ? to->rest.data[at] : ' ';
    bool is_open = next != '"' && next != ']';
    bool is_any_text = shape && !strcmp(shape, ANY_TEXT);
    to->is_loose |= is_any_text && is_open;
    if (!to->rest.size && !to->own && ispunct((unsigned char)to->last_mark) && !shape)
        buffer_printf(out, "[^\\s\\x%02x]*", (unsigned char)to->last_mark);
    else if (shape && (to->own || (is_any_text ? next == ' ' : is_open)))
        buffer_add_string(out, shape);
    else if (next == '"')
        buffer_add_string(out, "(?:[^\"\\\\]++|\\\\.)*+");
    else if (next == ' ')
        buffer_add_string(out, WORDS);
    else if (next == ':')
        buffer_add_string(out, "\\S*");
    else if (next == '$' || next == '%')
        buffer_add_string(out, "[^\\s/?\"]*");
    else
        buffer_printf(out, next == ']' ? "[^\\[\\x%02x]*" : "[^\\x%02x]*", (unsigned char)next);
}

/* Of two fields with one name, the first counts. */
static void add_field(struct translation *to, struct slice name, const char *shape)
{
    struct buffer *out = &to->result->expression;
    const struct variable *known = to->own ? own_variables : variables;
    const struct variable *end = known + (to->own ? countof(own_variables) : countof(variables));
    while (known < end && !slice_is(name, known->name))
        known++;
    name = known < end && known->group ? slice_of(known->group) : name;
    uint32_t before = to->named.count;
    if (name.size && !is_digit(name.data[0]) && names_add(&to->named, name) == before)
        buffer_printf(out, "(?<%.*s>", (int)name.size, name.data);
    else
        buffer_add_string(out, "(?:");
    bool is_header = !to->own &&
                     (slice_starts_with(name, "http_") || slice_starts_with(name, "sent_http_")) &&
                     memcmp(slice_end(name) - 3, "_ip", 3) != 0;
    add_shape(to, known < end ? known->shape : is_header ? ANY_TEXT : shape);
    buffer_add_byte(out, ')');
}

static bool take(struct slice *text, const char *start)
{
    bool found = slice_starts_with(*text, start);
    *text = slice_after(*text, found ? strlen(start) : 0);
    return found;
}

static void take_nginx_variable(struct translation *to)
{
    bool braced = take(&to->rest, "{");
    struct slice name = {to->rest.data};
    while (name.size < to->rest.size &&
           (isalnum((unsigned char)name.data[name.size]) || name.data[name.size] == '_'))
        name.size++;
    to->rest = slice_after(to->rest, name.size);
    if (braced)
        take(&to->rest, "}");
    add_field(to, name, nullptr);
}

/* What follows a %: conditions, an argument in braces, and a letter. 0 if it is cut short. */
static char take_directive(struct slice *text, struct slice *argument)
{
    while (text->size && strchr("<>!,0123456789", text->data[0]))
        *text = slice_after(*text, 1);
    *argument = take(text, "{") ? slice_cut(text, '}') : (struct slice){"", 0};
    char letter = text->size ? text->data[0] : 0;
    *text = slice_after(*text, text->size > 0);
    return letter;
}

/* A time may be written in several directives, with punctuation between them. */
static void add_spelled_time(struct translation *to, struct slice part)
{
    struct buffer *spelling = &to->result->time_format;
    spelling->size = 0;
    for (;;) {
        (void)(take(&part, "begin:") || take(&part, "end:"));
        bool is_fraction = slice_is(part, "msec_frac") || slice_is(part, "usec_frac");
        buffer_add_slice(spelling, is_fraction ? slice_of("%f") : part);
        struct slice rest = to->rest;
        struct slice between = slice_cut(&rest, '%');
        if (between.size > 1 || take_directive(&rest, &part) != 't' || !part.size)
            break;
        buffer_add_slice(spelling, between);
        to->rest = rest;
    }
    struct buffer shape = {};
    for (size_t at = 0; at < spelling->size; at++)
        buffer_add_string(&shape, spelling->data[at] == ' ' ? "\\S+ +" : "");
    buffer_printf(&shape, "\\S+");
    add_field(to, slice_of("time"), shape.data);
    buffer_free(&shape);
    /* sec, msec and usec are numbers, which need no format. */
    bool is_number = !spelling->size || slice_starts_with(buffer_slice(spelling), "sec") ||
                     !memchr(spelling->data, '%', spelling->size);
    buffer_add_byte(spelling, 0);
    spelling->size *= !is_number;
}

static void add_named_by_argument(struct translation *to, char letter, struct slice argument)
{
    struct buffer name = {};
    buffer_add_string(&name, letter == 'i'   ? "http_"
                             : letter == 'o' ? "sent_http_"
                             : letter == 'C' ? "cookie_"
                                             : "");
    for (size_t at = 0; at < argument.size; at++) {
        unsigned char byte = (unsigned char)argument.data[at];
        buffer_add_byte(&name, isalnum(byte) ? (char)tolower(byte) : '_');
    }
    add_field(to, buffer_slice(&name), nullptr);
    buffer_free(&name);
}

static bool take_apache_directive(struct translation *to)
{
    struct slice argument;
    char letter = take_directive(&to->rest, &argument);
    if (letter == '%') {
        add_literal(to, letter);
    } else if (letter == 't' && argument.size) {
        add_spelled_time(to, argument);
    } else if (letter == 't') {
        buffer_add_string(&to->result->expression, "\\[");
        add_field(to, slice_of("time"), "[^\\[\\]]+");
        buffer_add_string(&to->result->expression, "\\]");
    } else if (argument.size && letter && strchr("ioCenxc", letter)) {
        add_named_by_argument(to, letter, argument);
    } else if (letter == 'a' && slice_is(argument, "c")) {
        add_field(to, slice_of("realip_remote_addr"), nullptr);
    } else if (letter > 0 && directives[(int)letter]) {
        add_field(to, slice_of(directives[(int)letter]), letter == 'q' ? "[^\\s\"]*" : nullptr);
    } else {
        return error_set("%%%c is not one of Apache's directives", letter ? letter : ' ');
    }
    return true;
}

static bool translate(struct translation *to)
{
    bool is_nginx = memchr(to->rest.data, '$', to->rest.size);
    bool translated = true;
    buffer_add_string(&to->result->expression, "^ *");
    while (translated && to->rest.size) {
        char byte = to->rest.data[0];
        to->rest = slice_after(to->rest, 1);
        if (byte == '$')
            take_nginx_variable(to);
        else if (byte == '.' && slice_is(to->rest, ".."))
            break;
        else if (byte == '%' && !is_nginx)
            translated = take_apache_directive(to);
        else
            add_literal(to, byte);
    }
    buffer_add_string(&to->result->expression, to->is_loose && !to->rest.size ? " *$" : "");
    translated = translated && (to->named.count || error_set("it has no $variable or %%directive"));
    names_free(&to->named);
    return translated;
}

/* Undoes the escapes of a text that ends in NUL. Of a whole directive, it keeps what is in quotes.
 */
static void unquote(struct slice text, struct buffer *plain)
{
    text = slice_trim(text);
    bool directive = take(&text, "log_format") || take(&text, "LogFormat") ||
                     take(&text, "CustomLog") || slice_starts_with(text, "'");
    char quote = 0;
    buffer_reserve(plain, text.size + 1);
    for (size_t at = 0; at < text.size; at++) {
        char byte = text.data[at];
        if (directive && !quote && byte == '#')
            at += strcspn(text.data + at, "\n");
        else if (byte == '\\' && at + 1 < text.size && text.data[at + 1] == '\n')
            at++;
        else if (byte == '\\' && at + 1 < text.size && strchr("\"'\\t", text.data[at + 1]))
            buffer_add_byte(plain, text.data[++at] == 't' ? '\t' : text.data[at]);
        else if (directive && (quote ? byte == quote : byte == '"' || byte == '\''))
            quote = quote ? 0 : byte;
        else if (!directive || quote)
            buffer_add_byte(plain, byte);
    }
}

bool log_format_translate(struct slice text, struct log_format *result)
{
    struct buffer plain = {};
    unquote(text, &plain);
    bool translated = translate(&(struct translation){buffer_slice(&plain), result});
    buffer_free(&plain);
    return translated;
}

void log_format_translate_own(const char *text, struct log_format *result)
{
    translate(&(struct translation){slice_of(text), result, .own = true});
}

const char *log_format_other_name(struct slice name)
{
    static const char *const pairs[][2] = {
        {"client", "remote_addr"},    {"user", "remote_user"},     {"time", "time_local"},
        {"bytes", "body_bytes_sent"}, {"referer", "http_referer"}, {"agent", "http_user_agent"},
    };
    for (size_t i = 0; i < 2 * countof(pairs); i++)
        if (slice_is(name, pairs[i / 2][i % 2]))
            return pairs[i / 2][!(i % 2)];
    return nullptr;
}

void log_format_free(struct log_format *result)
{
    buffer_free(&result->expression);
    buffer_free(&result->time_format);
}
