/* The catalogue: search, lookup and similar items. */
#include "filters/serve/paging.h"
#include "filters/serve/routes.h"
#include "filters/serve/search.h"

static status find_item(const request *asked, reply *out, int32_t *item) {
    *item = dictionary_find(asked->edition->model->items, asked->parameters[0]);
    if (*item == NO_CODE)
        return reply_refuse(out, 404, "the model has no item '%.*s'", SHOW(asked->parameters[0]));
    return OK;
}

static void write_page(page *shown, ranked_list *list, bool with_scores, reply *out) {
    page_take(shown, list);
    edition_begin_reply(shown->edition, out);
    reply_open(out, "items", '[');
    for (int32_t place = 0; place < list->count; place++) {
        page_begin_entry(shown, out, list, place);
        if (with_scores)
            reply_number(out, "score", list->entries[place].score, true);
        reply_close(out, '}');
    }
    reply_close(out, ']');
    page_write_cursor(shown, out, list);
    reply_close(out, '}');
}

status handle_search(request *asked, reply *out) {
    page shown = {asked->edition, asked->memory};
    TRY(page_read(&shown, asked->fields, USUAL_K));
    span text = given_text(asked->fields, "q");
    ranked_list found = search_find(asked->edition->search, asked->memory, text, &shown.rules);
    write_page(&shown, &found, false, out);
    return OK;
}

status handle_source_search(request *asked, reply *out) {
    request other = *asked;
    other.edition = asked->edition->source;
    if (!other.edition)
        return refuse("this %s model was trained without a source",
                      asked->edition->model->kind->name);
    return handle_search(&other, out);
}

status handle_item(request *asked, reply *out) {
    int32_t item;
    TRY(find_item(asked, out, &item));
    edition_begin_reply(asked->edition, out);
    edition_write_item(asked->edition, out, item);
    edition_write_attributes(asked->edition, out, item);
    reply_close(out, '}');
    return OK;
}

status handle_similar(request *asked, reply *out) {
    model chosen;
    int32_t item;
    page shown = {asked->edition, asked->memory};
    TRY(edition_model(asked->edition, asked->memory, given_text(asked->fields, "signal"), &chosen));
    if (!chosen.kind->similar)
        return refuse("%s does not know which items are alike; item_knn does", chosen.kind->name);
    TRY(find_item(asked, out, &item));
    TRY(page_read(&shown, asked->fields, USUAL_K));
    write_page(&shown, answer_similar(&chosen, asked->memory, &item, 1, &shown.rules), true, out);
    return model_health(&chosen) == OK ? OK : FAILED;
}
