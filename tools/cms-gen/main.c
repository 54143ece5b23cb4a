/* cms-gen: serves a made-up stream of requests, in which a few servers share their clients. */
#include "base/clock.h"
#include "base/io/options.h"
#include "base/io/output.h"
#include "base/program.h"
#include "base/rows/client.h"
#include "traffic.h"

#include <arpa/inet.h>
#include <errno.h>
#include <math.h>
#include <unistd.h>

static int64_t duration;
static double rate, zipf;
static uint64_t group, seed = 1, port = 9000, server_count = 100;
static bool to_stdout, unpaced, dotted, timed;

static const struct option_spec operands[] = {
    {"SECONDS", "", "", OPTION_DURATION, &duration, 0.001, 1e9},
    {"RATE", "", "", OPTION_REAL, &rate, 1e-6, 1e9},
    {"GROUP", "", "", OPTION_COUNT, &group, 1, 1e9},
};

static const struct option_spec options[] = {
    {"port", "PORT", "listen here on 127.0.0.1; 0 takes a free one (9000)", OPTION_COUNT, &port, 0,
     65535},
    {"stdout", nullptr, "write to standard output instead", OPTION_FLAG, &to_stdout},
    {"unpaced", nullptr, "send the rows as fast as they are taken", OPTION_FLAG, &unpaced},
    {"dotted", nullptr, "write addresses as 1.2.3.4, not as integers", OPTION_FLAG, &dotted},
    {"timed", nullptr, "start each row with its time in seconds", OPTION_FLAG, &timed},
    {"servers", "N", "how many servers there are (100)", OPTION_COUNT, &server_count, 1, 1e7},
    {"zipf", "EXPONENT", "draw clients with Zipf's skew, not evenly", OPTION_REAL, &zipf, 0.01, 10},
    {"seed", "N", "chooses the stream (1)", OPTION_COUNT, &seed, 0, 2e19},
    {},
};

static const struct command command = {
    "cms-gen",
    "[OPTION...] SECONDS RATE GROUP",
    "Sends one client RATE server,client rows a second; GROUP decides which servers are hot.",
    "cms-gen 1200 2000 26 & ./pipeline.sh localhost 9000",
    options,
    .most_operands = countof(operands),
};

/* Makes the first connection our stdout. It is never read, so a client may close its own half. */
static void accept_client(void)
{
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, 1) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0)
        program_fail("cannot listen on 127.0.0.1:%u: %s", (unsigned)port, strerror(errno));
    program_warn("listening on 127.0.0.1:%u", ntohs(address.sin_port));
    int client = accept(listener, nullptr, nullptr);
    if (client < 0 || dup2(client, STDOUT_FILENO) < 0)
        program_fail("cannot accept a client: %s", strerror(errno));
    close(client);
    close(listener);
}

static void write_row(struct request request, int64_t time)
{
    if (timed) {
        buffer_add_seconds(&output, time);
        buffer_add_byte(&output, ',');
    }
    buffer_add_count(&output, request.server);
    buffer_add_byte(&output, ',');
    if (dotted)
        client_format(&output, request.client, (struct slice){});
    else
        buffer_add_count(&output, request.client);
    buffer_add_byte(&output, '\n');
}

static void send_rows(struct traffic *traffic)
{
    uint64_t count = (uint64_t)llround(time_in_seconds(duration) * rate);
    int64_t started = clock_steady();
    int64_t reached = 0;
    for (uint64_t row = 0; row < count; row++) {
        int64_t time = time_at_rate((double)row, rate);
        if (!unpaced && time >= reached + MILLISECOND) {
            output_flush();
            output_wait_for(-1, started + time);
            reached = time;
        }
        write_row(traffic_next(traffic), time);
        output_flush_if_large();
    }
}

int main(int argc, char **argv)
{
    static struct traffic traffic;
    char **words = options_parse(&command, argc, argv);
    for (size_t i = 0; i < countof(operands); i++) {
        if (!words[i])
            program_misuse("%s is missing; usage: cms-gen %s", operands[i].name, command.usage);
        options_store(&operands[i], "", words[i]);
    }
    traffic_start(&traffic, seed, group, (uint32_t)server_count, zipf);
    if (!to_stdout)
        accept_client();
    send_rows(&traffic);
    return output_close();
}
