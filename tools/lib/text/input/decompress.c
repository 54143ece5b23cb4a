#include "text/input/decompress.h"

#include "base/io/output.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

constexpr int PIECE = 1 << 17;
constexpr uint8_t GZIP_START = 0x1F;

struct decompression {
    const char *name;
    int file, pipe;
    struct archive *archive;
    pthread_t thread;
    char fault[128];
};

static void note_fault(struct decompression *job, const char *fault)
{
    snprintf(job->fault, sizeof job->fault, "%s", fault ? fault : "it is damaged");
}

/* libarchive does not check gzip's checksums, and ISA-L is twice as quick. A file may have several
 * members, and zeros after them. */
static void copy_gzip(struct decompression *job, char *bytes)
{
    struct inflate_state *state = memory_zeroed(1, sizeof *state);
    uint8_t *packed = memory_zeroed(PIECE, 1);
    isal_inflate_init(state);
    state->crc_flag = ISAL_GZIP;
    bool is_whole = false;
    for (off_t offset = 0; !*job->fault;) {
        bool is_starved = !state->avail_in && (is_whole || state->avail_out || !offset);
        ssize_t size = is_starved ? pread(job->file, packed, PIECE, offset) : 0;
        if (is_starved && size <= 0) {
            if (size < 0 || !is_whole)
                note_fault(job, size ? strerror(errno) : "it is cut short");
            break;
        }
        if (is_starved) {
            state->next_in = packed;
            state->avail_in = (uint32_t)size;
            lseek(job->file, offset += size, SEEK_SET); /* which shows the progress */
        }
        if (is_whole && !*state->next_in) {
            state->next_in++;
            state->avail_in--;
            continue;
        }
        /* ISA-L can stumble over a header that comes in two pieces. */
        if (is_whole && state->avail_in < PIECE / 32 && state->next_in > packed + PIECE / 2) {
            offset -= state->avail_in;
            state->avail_in = 0;
            continue;
        }
        if (is_whole && *state->next_in != GZIP_START) {
            note_fault(job, "something that is not gzip follows its end");
            break;
        }
        if (is_whole)
            isal_inflate_reset(state);
        state->next_out = (uint8_t *)bytes;
        state->avail_out = PIECE;
        if (isal_inflate(state) != ISAL_DECOMP_OK)
            note_fault(job, nullptr);
        else if (!write_fully(job->pipe, bytes, PIECE - state->avail_out))
            break;
        is_whole = state->block_state == ISAL_BLOCK_FINISH;
    }
    memory_free(packed);
    memory_free(state);
}

static void copy_other(struct decompression *job, char *bytes)
{
    struct archive_entry *entry;
    int status = archive_read_next_header(job->archive, &entry);
    la_ssize_t size = 0;
    while (status == ARCHIVE_OK && (size = archive_read_data(job->archive, bytes, PIECE)) > 0 &&
           write_fully(job->pipe, bytes, (size_t)size))
        continue;
    if (status < 0 || size < 0)
        note_fault(job, archive_error_string(job->archive));
}

static void *copy(void *context)
{
    struct decompression *job = context;
    char *bytes = memory_zeroed(PIECE, 1);
    bool is_gzip = archive_filter_count(job->archive) == 2 &&
                   archive_filter_code(job->archive, 0) == ARCHIVE_FILTER_GZIP;
    (is_gzip ? copy_gzip : copy_other)(job, bytes);
    memory_free(bytes);
    close(job->pipe);
    return nullptr;
}

/* These are the filters that need no other program. */
static struct archive *open_archive(int file, bool *opened)
{
    struct archive *archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    *opened = archive_read_open_fd(archive, file, 1 << 14) == ARCHIVE_OK;
    return archive;
}

bool decompress_start(struct input *input, struct decompression **started)
{
    bool opened;
    struct archive *archive = open_archive(input->descriptor, &opened);
    int ends[2];
    bool is_plain = opened && archive_filter_count(archive) == 1;
    if (is_plain || !opened || pipe2(ends, O_CLOEXEC) != 0) {
        if (!is_plain)
            error_record("%s: cannot decompress it: %s", input->name,
                         opened                          ? strerror(errno)
                         : archive_error_string(archive) ? archive_error_string(archive)
                                                         : "it is damaged");
        archive_read_free(archive);
        return is_plain && input_seek(input, 0);
    }
    struct decompression *job = memory_zeroed(1, sizeof *job);
    *job = (struct decompression){input->name, input->descriptor, ends[1], archive};
    pipe_enlarge(ends[0]);
    if (pthread_create(&job->thread, nullptr, copy, job) != 0)
        memory_charge(SIZE_MAX);
    input->descriptor = ends[0];
    input->is_file = false;
    *started = job;
    return true;
}

bool decompress_finish(struct decompression *decompression)
{
    pthread_join(decompression->thread, nullptr);
    bool whole = !*decompression->fault || error_set("%s: cannot decompress all of it: %s",
                                                     decompression->name, decompression->fault);
    archive_read_free(decompression->archive);
    memory_free(decompression);
    return whole;
}
