/* Recommendations and rankings, singly or in a batch. */
#include "filters/serve/meters.h"
#include "filters/serve/paging.h"
#include "filters/serve/question.h"
#include "filters/serve/routes.h"
#include "filters/serve/service.h"

static void write_reason(const page *shown, int32_t item, reply *out) {
    reply_open(out, "because", '[');
    reply_open(out, NULL, '{');
    edition_write_item(shown->edition, out, item);
    reply_close(out, '}');
    reply_close(out, ']');
}

/* reasons: [list->count], or NULL */
static void write_list(const page *shown, const queries *question, const ranked_list *list,
                       const int32_t *reasons, reply *out) {
    const rating_prior *prior = shown->edition->prior;
    double offset = prior && list->from_model < list->count ? prior_offset(prior, question) : 0;
    reply_open(out, "items", '[');
    for (int32_t place = 0; place < list->count; place++) {
        page_begin_entry(shown, out, list, place);
        reply_number(out, "score", list->entries[place].score, true);
        bool fallback = place >= list->from_model;
        if (prior)
            reply_number(out, "prediction",
                         prior_rating(prior, offset, list->entries[place], fallback), true);
        reply_flag(out, "fallback", fallback);
        if (reasons && reasons[place] != NO_CODE)
            write_reason(shown, reasons[place], out);
        reply_close(out, '}');
    }
    reply_close(out, ']');
    page_write_cursor(shown, out, list);
}

/* Writes "items", "next" and any "ignored" into the open object. */
static status answer(const request *asked, span user, const json_t *fields, reply *out) {
    model chosen;
    TRY(edition_model(asked->edition, asked->memory, given_text(fields, "signal"), &chosen));
    page shown = {asked->edition, asked->memory, .recommends = true};
    const json_t *ids = json_object_get(fields, "candidates");
    sparse candidates;
    if (ids) {
        int32_t *numbers;
        candidates = page_candidates(&shown, ids, &numbers);
        TRY(question_afford(&chosen, sparse_entries(&candidates), out));
        shown.rules.candidates = &candidates;
    } else if (!chosen.kind->rank || chosen.slow) {
        return refuse("%s cannot rank the whole catalogue: give it candidates, at /v1/ranking",
                      chosen.kind->name);
    }
    queries question;
    TRY(page_read(&shown, fields, ids ? (int32_t)json_array_size(ids) : USUAL_K));
    TRY(question_read(asked, user, fields, &question));
    ranked_list *list = answer_lists(&chosen, &question, &shown.rules);
    page_take(&shown, list);
    bool explained = json_is_true(json_object_get(fields, "reasons"));
    write_list(&shown, &question, list,
               explained ? answer_reasons(&chosen, &question, 0, list) : NULL, out);
    question_write_ignored(&chosen, fields, out);
    meters *counts = asked->service->meters;
    counts->listed += list->count;
    counts->fallbacks += list->count - list->from_model;
    return model_health(&chosen) == OK ? OK : FAILED;
}

static status answer_one(const request *asked, span user, reply *out) {
    edition_begin_reply(asked->edition, out);
    TRY(answer(asked, user, asked->fields, out));
    reply_close(out, '}');
    return OK;
}

status handle_user_list(request *asked, reply *out) {
    return answer_one(asked, asked->parameters[0], out);
}

status handle_list(request *asked, reply *out) {
    return answer_one(asked, given_text(asked->fields, "user"), out);
}

static int64_t batch_work(const json_t *entries) {
    int64_t work = 0;
    for (size_t at = 0; at < json_array_size(entries); at++) {
        const json_t *entry = json_array_get(entries, at);
        work += page_work(entry) + (int64_t)json_array_size(json_object_get(entry, "history")) +
                (int64_t)json_array_size(json_object_get(entry, "source_history")) +
                (int64_t)json_array_size(json_object_get(entry, "candidates"));
    }
    return work;
}

status handle_batch(request *asked, reply *out) {
    const json_t *entries = json_object_get(asked->fields, "requests");
    int64_t work = batch_work(entries);
    if (work > MOST_BATCH_WORK)
        return reply_refuse(out, 413, "this batch names or asks for %s items, and the limit is %s",
                            text_count(work).text, text_count(MOST_BATCH_WORK).text);
    int64_t pairs = 0;
    for (size_t at = 0; at < json_array_size(entries); at++)
        pairs +=
            (int64_t)json_array_size(json_object_get(json_array_get(entries, at), "candidates"));
    TRY(question_afford(asked->edition->model, pairs, out));
    edition_begin_reply(asked->edition, out);
    reply_open(out, "results", '[');
    request part = *asked;
    part.memory = arena_new(asked->memory);
    for (size_t at = 0; at < json_array_size(entries); at++) {
        const json_t *entry = json_array_get(entries, at);
        reply_open(out, NULL, '{');
        TRY_AT(answer(&part, given_text(entry, "user"), entry, out), "requests[%zu]", at);
        reply_close(out, '}');
        arena_clear(part.memory);
    }
    reply_append(out, span_of("]}"));
    return OK;
}
