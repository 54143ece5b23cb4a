#include "text/format/formats.h"

#define ANY_TABLE (SYNTAX_DELIMITED | SYNTAX_BLANKS)

static const char usual_times[] =
    "date+time|time|timestamp|ts|@timestamp|datetime|date_time|time_iso8601|time_local|msec|"
    "event_time|start_time|receive_time|start|created_at|epoch|seconds|date|t|" PREFIX_TIME;
static const char usual_servers[] =
    "server|server_name|server_id|serverid|sid|server_ip|server_addr|server.ip|destination|"
    "destination.ip|dst|dst_ip|dstip|dst_addr|dest|dest_ip|destination_ip|destination_address|"
    "dstaddr|"
    "host|http_host|vhost|hostname|site|"
    "backend|upstream|service";
static const char usual_clients[] =
    "client|client_ip|clientip|client_addr|client_address|client.ip|remote_addr|remote_ip|"
    "source_ip|source.ip|src_ip|srcip|src_addr|source_address|srcaddr|src|ip|ip_address|address|"
    "addr|source|client_id|"
    "user|user_id|userid";

#define USUAL_NAMES {usual_times, usual_servers, usual_clients}
#define OWN_NAMES   {"time", "server", "client"}
#define ZEEK_NAMES  {"ts", "id.resp_h|id_resp_h", "id.orig_h|id_orig_h"}
#define W3C_NAMES                                                                                  \
    {"date+time|timestamp|timestamp(ms)",                                                          \
     "s-ip|cs-host|x-host-header|cs(host)|s-computername|s-sitename", "c-ip"}
#define COMMON_START "$client $ident $user [$time]"
#define COMMON       COMMON_START "{ \"$request\" $status $bytes{ \"$referer\" \"$agent\"}}"
#define COMBINED     COMMON_START " \"$request\" $status $bytes \"$referer\" \"$agent\""
#define LOAD_BALANCER                                                                              \
    "time elb client server request_time server_time response_time status server_status "          \
    "received_bytes sent_bytes request agent ssl_cipher ssl_protocol"
#define VPC_ROW                                                                                    \
    FORMAT_FLOWS, {"start", "dstaddr", "srcaddr"}, .kind = "log-status=OK",                        \
        .ports = {"srcport", "dstport"}
#define LOG_LINE(name, traits, text) {name, SYNTAX_PATTERN, traits, OWN_NAMES, .line = (text)}

const struct format users_format = {
    "given",
    SYNTAX_PATTERN,
    FORMAT_GENERIC | FORMAT_BY_FILE,
    {"time|msec|time_iso8601", "server_name|host|http_host|server|ssl_server_name",
     "client|http_x_forwarded_for|http_x_real_ip|http_cf_connecting_ip|http_true_client_ip|"
     "proxy_protocol_addr"},
};

const struct format formats[] = {
    {"zeek", SYNTAX_DELIMITED, 0, ZEEK_NAMES, .directive = "#fields"},
    {"w3c", SYNTAX_TABS | SYNTAX_BLANKS, FORMAT_HOST, W3C_NAMES, .directive = "#Fields:"},
    {"windows-firewall",
     SYNTAX_TABS | SYNTAX_BLANKS,
     0,
     {"date+time", "dst-ip", "src-ip"},
     .directive = "#Fields:",
     .kind = "action!=INFO",
     .ports = {"src-port", "dst-port"}},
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
    {"cloudflare",
     SYNTAX_JSON | SYNTAX_DELIMITED,
     FORMAT_HOST,
     {"EdgeStartTimestamp|EdgeEndTimestamp", "ClientRequestHost", "ClientIP"}},
    {"envoy",
     SYNTAX_JSON,
     FORMAT_HOST,
     {"start_time", "authority|:authority", "x_forwarded_for|downstream_remote_address"}},
    {"suricata",
     SYNTAX_JSON,
     0,
     {"timestamp", "dest_ip", "src_ip"},
     .kind = "event_type!=stats",
     .ports = {"src_port", "dest_port"}},
    {"nfdump",
     SYNTAX_JSON,
     0,
     {"first|t_first", "dst4_addr|dst6_addr", "src4_addr|src6_addr"},
     .ports = {"src_port", "dst_port"}},
    {"json", SYNTAX_JSON, FORMAT_GENERIC, USUAL_NAMES},
    {"vpc", ANY_TABLE, VPC_ROW},
    {"argus", ANY_TABLE, 0, {"StartTime", "DstAddr", "SrcAddr"}},
    {"nfdump",
     SYNTAX_DELIMITED,
     0,
     {"ts|firstSeen", "da|dstAddr", "sa|srcAddr"},
     .trailer = "Summary",
     .ports = {"sp|srcPort", "dp|dstPort"}},
    {"table", ANY_TABLE, FORMAT_GENERIC, USUAL_NAMES},
    LOG_LINE("haproxy", FORMAT_CLIENT_PORT,
             "$client_and_port [$time] $frontend $backend_and_name{ $timers $status $bytes}"),
    LOG_LINE("haproxy", FORMAT_PROXY | FORMAT_BACKEND,
             COMBINED " $count $count \"$frontend\" \"$quoted_backend_and_name\""),
    LOG_LINE("traefik", FORMAT_PROXY,
             COMBINED " $count \"$server\" {\"}$upstream_url{\"} $milliseconds"),
    LOG_LINE("ingress-nginx", FORMAT_PROXY,
             COMBINED " $count $request_time [$server] {[$alternative] }$upstream_addr"),
    LOG_LINE("vhost_combined", FORMAT_HOST, "$host " COMMON),
    LOG_LINE("common", FORMAT_HOST | FORMAT_BY_FILE, "{$full_host }" COMMON),
    LOG_LINE("combined", FORMAT_HOST | FORMAT_BY_FILE, "{$full_host }" COMMON),
    LOG_LINE("envoy", FORMAT_HOST,
             "[$time] \"$request\" $status $flags $received $bytes $duration $service_time "
             "\"$client_list\" \"$agent\" \"$request_id\" \"$server\" \"$upstream\""),
    LOG_LINE(
        "envoy", FORMAT_HOST | FORMAT_CLIENT_PORT, /* as Istio sets it up */
        "[$time] \"$request\" $status $flags $details $termination \"$failure\" $received $bytes "
        "$duration $service_time \"$forwarded\" \"$agent\" \"$request_id\" \"$server\" "
        "\"$upstream\" "
        "$cluster $upstream_local $downstream_local $client_and_port"),
    LOG_LINE("proxy-manager", FORMAT_HOST,
             "[$time] {$cache $upstream_status }$status - $method $scheme $host \"$uri\" "
             "[Client $client_in_brackets]{ [Length $bytes] [Gzip $gzip]{ [Sent-to $upstream]} "
             "\"$agent\" \"$referer\"}"),
    LOG_LINE("squid", FORMAT_HOST,
             "$seconds $count $client $result $bytes $method $url{ $login $hierarchy $type}"),
    {"key-value", SYNTAX_PAIRS, FORMAT_GENERIC, USUAL_NAMES},
    {"elb", SYNTAX_BLANKS, FORMAT_CLIENT_PORT, OWN_NAMES, LOAD_BALANCER},
    {"alb", SYNTAX_BLANKS, FORMAT_CLIENT_PORT, OWN_NAMES,
     "type " LOAD_BALANCER " target_group_arn trace_id domain_name chosen_cert_arn"},
    {"elb",
     SYNTAX_BLANKS,
     FORMAT_CLIENT_PORT | FORMAT_HOST,
     {"time", "domain_name", "client"},
     "type version time elb listener client destination connection_time tls_handshake_time "
     "received_bytes sent_bytes incoming_tls_alert chosen_cert_arn chosen_cert_serial tls_cipher "
     "tls_protocol_version tls_named_group domain_name"},
    {"vpc", ANY_TABLE, VPC_ROW,
     .columns =
         "version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes "
         "start end action log-status"},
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
    if ((format->columns || format->line) && !format_is_generic(format))
        return 0;
    if (slice_is(name, "csv") || slice_is(name, "tsv"))
        return format->syntaxes & SYNTAX_DELIMITED;
    if (slice_is(name, "space"))
        return format->syntaxes & SYNTAX_BLANKS;
    return slice_is(name, "json") ? format->syntaxes & SYNTAX_JSON : 0;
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
