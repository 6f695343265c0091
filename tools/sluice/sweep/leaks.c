/* The ways in which a trial could see test rows, or learn from the rows that judge it. */
#include "tools/sluice/plan/query.h"
#include "tools/sluice/sweep/division.h"

#include <sys/stat.h>

static bool same_file(const char *left, const char *right) {
    struct stat one;
    struct stat other;
    return stat(left, &one) == 0 && stat(right, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

/* A file that both stages read, or NULL. */
static const char *shared_file(arena *memory, const planned_stage *one,
                               const planned_stage *other) {
    text_list ones = planned_paths(memory, one, KIND_INPUT);
    text_list others = planned_paths(memory, other, KIND_INPUT);
    for (int i = 0; i < ones.count; i++)
        for (int j = 0; j < others.count; j++)
            if (same_file(ones.values[i], others.values[j]))
                return ones.values[i];
    return NULL;
}

static status check_files(const division *self, const bool *needed) {
    const plan *written = self->written;
    bool *carries = NEW(self->memory, bool, written->stage_count);
    for (int i = 0; i < written->edge_count; i++)
        carries[written->edges[i].from_stage] |= self->truth[i];
    for (int source = 0; source < written->stage_count; source++) {
        if (!carries[source] || filter_at(written, source)->inputs)
            continue;
        for (int reader = 0; reader < written->stage_count; reader++) {
            const char *path =
                shared_file(self->memory, &written->stages[source], &written->stages[reader]);
            if (path && needed[reader] && !carries[reader])
                return refuse("'%s' reads %s, which holds the test rows", name_at(written, reader),
                              path);
        }
    }
    return OK;
}

static const port *input_of(const plan *self, const planned_edge *edge) {
    return &filter_at(self, edge->to_stage)->inputs[edge->to_port];
}

static const char *output_type(const plan *self, stage_output source) {
    return filter_at(self, source.stage)->outputs[source.port].type;
}

static bool is_answers(const char *type) {
    return same(type, "ranked") || same(type, "scores");
}

/* Whether the stage makes lists or scores. A program may do so without a model, and as a table. */
static bool gives_answers(const plan *trial, int position) {
    for (const planned_edge *edge = trial->edges; edge < trial->edges + trial->edge_count; edge++)
        if (edge->from_stage == position && (is_answers(output_type(trial, edge_source(edge))) ||
                                             is_answers(input_of(trial, edge)->type)))
            return true;
    return false;
}

/* Whether an edge brings the held-out rows themselves, to an input that takes more from them than
 * whom or what to answer. */
static bool tells_answers(const division *self, const planned_edge *edge) {
    SCRATCH(scratch);
    const plan *trial = self->trial;
    const port *input = input_of(trial, edge);
    const char *const *questions = NAMES("users", "items", "pairs", "candidates");
    if (text_position(questions, input->name) >= 0 || text_position(questions, input->type) >= 0 ||
        is_answers(output_type(trial, edge_source(edge))))
        return false;
    bool *way = NEW(scratch, bool, trial->edge_count);
    way[edge - trial->edges] = true;
    flow_mark_to_output(trial, edge_source(edge), way);
    return flow_includes(trial, way, self->held_out) ||
           flow_includes(trial, way, output_named(trial, self->held_out.stage, "full"));
}

/* For an edge after the division. `held` says that it depends on the validation rows alone, and
 * `mixed` that it depends on them along with the training rows. */
static status check_edge(const division *self, int position, bool held, bool mixed) {
    const plan *trial = self->trial;
    const planned_edge *edge = &trial->edges[position];
    const char *reader = name_at(trial, edge->to_stage);
    const char *source = name_at(trial, edge->from_stage);
    const char *input = input_of(trial, edge)->name;
    if (flow_includes(trial, self->undivided, edge_source(edge)))
        return refuse("'%s' reads '%s', whose rows include the held-out ones", reader, source);
    if (stage_learns(trial, edge->to_stage) && (held || mixed) && !same(input, "validation"))
        return refuse("'%s' learns from held-out rows; feed it only the training rows", reader);
    if (gives_answers(trial, edge->to_stage) && tells_answers(self, edge))
        return refuse("'%s' makes its answers from held-out rows, which its input '%s' gets; only "
                      "an input such as `users` or `pairs` may read them",
                      reader, input);
    if (!held && self->truth[position])
        return refuse("the test rows also come from '%s', which has no validation part", source);
    if (!held && (same(input, "pairs") || same(input, "candidates")))
        return refuse("the %s of '%s' come from '%s', and would not suit the validation rows; make "
                      "them from the test rows, as with clean.candidates",
                      input, reader, source);
    return OK;
}

status division_check(const division *self) {
    const plan *trial = self->trial;
    int split = self->held_out.stage;
    const bool *needed = plan_upstream(self->memory, trial, self->judge);
    const bool *earlier = plan_upstream(self->memory, trial, split);
    const bool *held = flow_from(self->memory, trial, self->held_out);
    const bool *mixed = flow_from(self->memory, trial, output_named(trial, split, "full"));
    for (int i = 0; i < trial->edge_count; i++)
        if (needed[trial->edges[i].to_stage] && !earlier[trial->edges[i].to_stage])
            TRY(check_edge(self, i, held[i], mixed[i]));
    return check_files(self, needed);
}
