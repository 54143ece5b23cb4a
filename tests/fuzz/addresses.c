/* Addresses, against the C library's reading of them. */
#include "fuzz.h"
#include "text/scan/scan.h"
#include "text/scan/usual_clients.h"

#include <arpa/inet.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice text = fuzz_copy(data, size);
    struct address address;
    bool parsed = address_parse(text, &address);
    bool is_ipv4 = parsed && !address.label_size;
    uint32_t quick;
    char label[USUAL_LABEL_SIZE];
    CHECK(!CPU_CHOOSE(scan_kernel)->ipv4(text, true, &quick) || (is_ipv4 && quick == address.ipv4));
    CHECK(!label_ipv6(text, label) ||
          (parsed && !is_ipv4 && memcmp(label, address.label, sizeof address.label) == 0));
    struct in_addr known;
    if (strlen(text.data) == size && inet_pton(AF_INET, text.data, &known) == 1)
        CHECK(is_ipv4 && address.ipv4 == ntohl(known.s_addr));
    return 0;
}
