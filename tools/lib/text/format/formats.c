#include "text/format/formats.h"

#define ANY_TABLE (SYNTAX_DELIMITED | SYNTAX_BLANKS)

static const char usual_times[] =
    "date+time|time|timestamp|ts|@timestamp|datetime|date_time|time_iso8601|time_local|msec|"
    "event_time|start_time|created_at|epoch|seconds|date|t";
static const char usual_servers[] =
    "server|server_name|server_id|serverid|sid|server_ip|server_addr|server.ip|destination|"
    "destination.ip|dst|dst_ip|dstip|dst_addr|dest|dest_ip|host|hostname|vhost|http_host|site|"
    "backend|upstream|service";
static const char usual_clients[] =
    "client|client_ip|clientip|client_addr|client_address|client.ip|remote_addr|remote_ip|"
    "source_ip|source.ip|src_ip|srcip|src_addr|src|ip|ip_address|address|addr|source|client_id|"
    "user|user_id|userid";

#define USUAL_NAMES {usual_times, usual_servers, usual_clients}
#define OWN_NAMES   {"time", "server", "client"}
#define ZEEK_NAMES  {"ts", "id.resp_h|id_resp_h", "id.orig_h|id_orig_h"}
#define W3C_NAMES                                                                                  \
    {"date+time", "s-ip|cs-host|x-host-header|cs(host)|s-computername|s-sitename", "c-ip"}
#define COMMON "client ident user time request status bytes referer agent"
#define LOAD_BALANCER                                                                              \
    "time elb client server request_time server_time response_time status server_status "          \
    "received_bytes sent_bytes request agent"

const struct format formats[] = {
    {"zeek", SYNTAX_DELIMITED, 0, ZEEK_NAMES, .directive = "#fields"},
    {"w3c", SYNTAX_TABS | SYNTAX_BLANKS, FORMAT_HOST, W3C_NAMES, .directive = "#Fields:"},
    {"zeek", SYNTAX_JSON | SYNTAX_DELIMITED, 0, ZEEK_NAMES},
    {"w3c", SYNTAX_JSON | ANY_TABLE, FORMAT_HOST, W3C_NAMES},
    {"caddy",
     SYNTAX_JSON,
     FORMAT_HOST,
     {"ts", "request.host", "request.client_ip|request.remote_ip|request.remote_addr"},
     .kind = "logger=http.log.access"},
    {"traefik",
     SYNTAX_JSON,
     FORMAT_HOST,
     {"StartUTC|StartLocal|time", "RequestHost|ServiceName|BackendName", "ClientHost|ClientAddr"}},
    {"json", SYNTAX_JSON, FORMAT_GENERIC, USUAL_NAMES},
    {"argus", ANY_TABLE, 0, {"StartTime", "DstAddr", "SrcAddr"}},
    {"nfdump",
     SYNTAX_DELIMITED,
     0,
     {"ts|firstSeen", "da|dstAddr", "sa|srcAddr"},
     .trailer = "Summary"},
    {"table", ANY_TABLE, FORMAT_GENERIC, USUAL_NAMES},
    {"haproxy", SYNTAX_BLANKS, FORMAT_PREFIXED | FORMAT_CLIENT_PORT | FORMAT_BACKEND, OWN_NAMES,
     "client time frontend server timers status bytes"},
    {"vhost_combined", SYNTAX_BLANKS, FORMAT_PREFIXED | FORMAT_HOST, OWN_NAMES, "server " COMMON},
    {"common", SYNTAX_BLANKS, FORMAT_PREFIXED, {"time", nullptr, "client"}, COMMON},
    {"combined", SYNTAX_BLANKS, FORMAT_PREFIXED, {"time", nullptr, "client"}, COMMON},
    {"elb", SYNTAX_BLANKS, FORMAT_CLIENT_PORT, OWN_NAMES, LOAD_BALANCER},
    {"alb", SYNTAX_BLANKS, FORMAT_CLIENT_PORT, OWN_NAMES, "type " LOAD_BALANCER},
    {"elb", SYNTAX_BLANKS, FORMAT_CLIENT_PORT, OWN_NAMES,
     "type version time elb listener client server"},
    {"zeek", SYNTAX_TABS, FORMAT_FLOWS, ZEEK_NAMES, "ts uid id.orig_h id.orig_p id.resp_h"},
    {"table", ANY_TABLE, FORMAT_GENERIC, OWN_NAMES, "server client"},
    {"table", ANY_TABLE, FORMAT_GENERIC, OWN_NAMES, "time server client"},
    {"table",
     ANY_TABLE,
     FORMAT_GENERIC,
     {"date+time", "server", "client"},
     "date time server client"},
    {"table", ANY_TABLE, FORMAT_GENERIC, {nullptr}, ""}, /* columns by number alone */
    {},
};

unsigned format_allowed(const struct format *format, int choice, const char **separators)
{
    struct slice names = slice_of(FORMAT_NAMES);
    struct slice name = slice_cut(&names, '|');
    for (int i = 0; i < choice; i++)
        name = slice_cut(&names, '|');
    *separators = slice_is(name, "csv") ? ";,|" : slice_is(name, "tsv") ? "\t" : "\t;,|";
    if (!choice || slice_is(name, format->name))
        return format->syntaxes;

    /* A syntax allows every format that names its own fields in that syntax. */
    if (format->columns && !(format->traits & FORMAT_GENERIC))
        return 0;
    if (slice_is(name, "csv") || slice_is(name, "tsv"))
        return format->syntaxes & SYNTAX_DELIMITED;
    if (slice_is(name, "space"))
        return format->syntaxes & SYNTAX_BLANKS;
    return slice_is(name, "json") ? format->syntaxes & SYNTAX_JSON : 0;
}

const struct format *format_with_host(const struct format *format)
{
    if (!(format->traits & FORMAT_PREFIXED) || format->fields[ROLE_SERVER])
        return nullptr;
    const struct format *with = formats;
    while (with->traits != (format->traits | FORMAT_HOST))
        with++;
    return with;
}

const struct format *format_of_text_records(bool timed)
{
    static const struct format records[] = {
        {"records", SYNTAX_DELIMITED, FORMAT_GENERIC | FORMAT_ESCAPED, OWN_NAMES, "server client"},
        {"records", SYNTAX_DELIMITED, FORMAT_GENERIC | FORMAT_ESCAPED, OWN_NAMES,
         "time server client"},
    };
    return &records[timed];
}
