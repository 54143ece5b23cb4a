/* cms-query: looks into the segment of a running cms-sketch, without holding it up. */
#include "answers.h"
#include "base/io/options.h"
#include "base/io/output.h"
#include "base/io/table.h"
#include "base/program.h"

static const char *segment_name;

static const struct option_spec options[] = {
    {"shm", "NAME", "the segment to look into (the only one running)", OPTION_TEXT, &segment_name},
    {},
};

static const struct command command = {
    "cms-query",
    "[--shm NAME] [status | servers | count SERVER CLIENT | pair SERVER SERVER | clients [N]]",
    "Answers a question about the latest window of a running cms-sketch.",
    "cms-query count 23 10.164.94.120",
    options,
    .most_operands = 3,
};

static const struct question *question_in(char **words)
{
    if (!*words)
        return questions;
    int operands = 0;
    while (words[1 + operands])
        operands++;
    for (const struct question *question = questions; question->name; question++) {
        if (strcmp(question->name, *words) != 0)
            continue;
        if (operands < question->least_operands || operands > question->most_operands)
            program_misuse("usage: cms-query %s %s", question->name, question->usage);
        return question;
    }
    program_misuse("'%s' is not a question; usage: cms-query %s", *words, command.usage);
}

static void note_if_running(const char *name, void *running)
{
    struct segment_reader reader;
    if (segment_open(&reader, slice_of(name)) &&
        segment_is_locked(&reader.segment, SEGMENT_WRITER_BYTE, 1))
        buffer_printf(running, " %s", name);
    segment_reader_close(&reader);
}

static struct slice only_running_segment(void)
{
    static struct buffer running;
    segment_each(note_if_running, &running);
    if (!running.size)
        program_fail("found no running cms-sketch; if it was given --shm, give the same here");
    struct slice names = slice_after(buffer_slice(&running), 1);
    if (memchr(names.data, ' ', names.size))
        program_fail("several sketchers are running; choose with --shm:%s", running.data);
    return names;
}

int main(int argc, char **argv)
{
    static struct segment_reader reader;
    char **words = options_parse(&command, argc, argv);
    const struct question *question = question_in(words);
    program_check(
        segment_open(&reader, segment_name ? slice_of(segment_name) : only_running_segment()));
    if (question != questions && !segment_is_locked(&reader.segment, SEGMENT_WRITER_BYTE, 1))
        program_warn("the sketcher is dead: this is its last window");

    static struct inquiry inquiry;
    inquiry = (struct inquiry){
        &reader, pairs_create(&(struct pair_query){PAIRS_NO_TAU, .list = 1}, &reader.shape),
        .operands = words + (*words != nullptr)};
    inquiry.window = pairs_replica(inquiry.finder);
    inquiry.window->held.keeps_all_labels = true;
    program_check(segment_look(&reader, &inquiry.status));
    while (program_goes_on(segment_next_looked(&reader)))
        program_check(pairs_apply(inquiry.finder, &reader.snapshot));
    replica_prepare(inquiry.window);
    program_check(question->answer(&inquiry));
    table_align_output();
    return output_close();
}
