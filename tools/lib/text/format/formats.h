/* The formats that we know. Each is a row that says where its fields are; none has a parser. */
#pragma once

#include "text/scan/scan.h"

enum syntax {
    SYNTAX_DELIMITED = 1, /* comma, tab, semicolon or bar */
    SYNTAX_BLANKS = 2,
    SYNTAX_JSON = 4,
    SYNTAX_TABS = 8,
    SYNTAX_PAIRS = 16, /* key=value */
    SYNTAX_PATTERN = 32,
};

enum format_trait {
    FORMAT_GENERIC = 1,     /* only a syntax: the names are guesses, and any may be missing */
    FORMAT_BY_FILE = 2,     /* a line with no server is of its file, or of its container */
    FORMAT_CLIENT_PORT = 4, /* a client always ends in a port, even IPv6 with no brackets */
    FORMAT_HOST = 8,        /* a server is an HTTP host, whose port and letter case do not count */
    FORMAT_BACKEND = 16,    /* a server is "backend" "name" */
    FORMAT_ESCAPED = 32,    /* names are escaped as by escape_word */
    FORMAT_FLOWS = 64,      /* a server is an address too */
    FORMAT_PROXY = 128,     /* it extends the common log format, so its lines fit that too */
};

struct format {
    const char *name;
    unsigned syntaxes, traits;
    /* For each role, the names to try in turn, between bars. A time may be "date+time". */
    const char *fields[ROLE_COUNT];
    const char *columns;   /* the header that its files do not have, between spaces */
    const char *line;      /* or else its log format, as in log_format.h */
    const char *directive; /* starts the comment that names the columns */
    const char *trailer;   /* starts a summary of three lines, which are no records */
    const char *kind;      /* "field=start" or "field!=start": what shows a line to be a request */
    const char *ports[2];  /* of the client and the server, in a log that holds replies too */
};

static inline bool format_is_generic(const struct format *format)
{
    return format->traits & FORMAT_GENERIC;
}

/* In order of preference, and ending with a zeroed row. */
extern const struct format formats[];

/* The values of --format. */
#define FORMAT_NAMES                                                                               \
    "auto|csv|tsv|space|json|common|combined|vhost_combined|haproxy|elb|alb|w3c|zeek|caddy|"       \
    "traefik|argus|nfdump|key-value|ingress-nginx|envoy|squid|proxy-manager|vpc|cloudflare|"       \
    "suricata|windows-firewall"

/* The syntaxes that a value of --format leaves to this format, and so 0 if it rules it out. Sets
 * *separators to those that a delimited file may then have. */
unsigned format_allowed(const struct format *format, int choice, const char **separators);

/* A line of key=value has this key too, if its prefix has a time. */
#define PREFIX_TIME "prefix_time"

/* The format of --log-format and --pattern. */
extern const struct format users_format;

/* The first line of what cms-parse --text writes, and its other kinds of comment. */
#define TEXT_RECORDS_HEADER "# cms-records "
#define TEXT_RECORDS_TIME   "# time "
#define TEXT_RECORDS_BAD    "# bad "
#define TEXT_RECORDS_END    "# end"

/* The format of that text, timed or not. */
const struct format *format_of_text_records(bool timed);
