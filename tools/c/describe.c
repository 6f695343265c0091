/* What the host learns of a filter: the reverse of filters/external/description.c. */
#include "tools/c/guest.h"

#include "pipes/sharing.h"

#include <link.h>
#include <math.h>
#include <stdlib.h>

/* Nil stands for an absent key, so every map has a fixed number of them. */
static void pack_absent(framer *out, const char *key) {
    pack_text(out, NULL, key);
    msgpack_pack_nil(&out->packer);
}

static void pack_any_text(framer *out, const char *key, const char *text) {
    if (text)
        pack_text(out, key, text);
    else
        pack_absent(out, key);
}

static void pack_bound(framer *out, const char *key, double bound, bool applies) {
    if (applies)
        pack_real(out, key, bound);
    else
        pack_absent(out, key);
}

static status pack_ports(framer *out, const char *key, const port *ports) {
    pack_list(out, key, port_count(ports));
    for (; ports && ports->name; ports++) {
        if (ports->several)
            return refuse("port '%s': only a filter inside Sluice can take several models",
                          ports->name);
        pack_map(out, NULL, 4);
        pack_text(out, "name", ports->name);
        pack_any_text(out, "type", ports->type);
        pack_any_text(out, "help", ports->help);
        pack_flag(out, "optional", ports->optional);
    }
    return OK;
}

static void pack_option(framer *out, const option *self) {
    pack_map(out, NULL, 9);
    pack_text(out, "name", self->name);
    pack_text(out, "kind", option_kind_names[self->kind]);
    pack_any_text(out, "help", self->help);
    pack_any_text(out, "default", option_default(self));
    pack_flag(out, "required", self->required);
    pack_flag(out, "folder", self->folder);
    pack_bound(out, self->above ? "above" : "min", self->min, isfinite(self->min));
    pack_bound(out, "max", self->max, self->max != 0);
    int choices = 0;
    while (self->choices && self->choices[choices])
        choices++;
    pack_list(out, "choices", choices);
    for (int i = 0; i < choices; i++)
        pack_text(out, NULL, self->choices[i]);
}

/* The host knows two rules, and cannot ask whether one holds for some settings. */
static const char *share_of(const filter *described) {
    share_kind kind = filter_shares(described);
    bool known = (kind == SHARE_ROUNDS || kind == SHARE_BATCHES) && !described->sharing->check;
    return known ? described->sharing->unit : NULL;
}

status describe_filter(const filter *described) {
    SCRATCH(scratch);
    if (!described->run)
        return refuse("the filter has no `run`");
    framer *out = guest_framer(scratch);
    framer_begin(out, "describe", 8);
    pack_integer(out, "protocol", PROTOCOL);
    pack_any_text(out, "summary", described->summary);
    pack_any_text(out, "details", described->details);
    pack_any_text(out, "share", share_of(described));
    pack_flag(out, "live", described->live);
    TRY(pack_ports(out, "inputs", described->inputs));
    TRY(pack_ports(out, "outputs", described->outputs));
    int count = 0;
    while (described->options && described->options[count].name)
        count++;
    pack_list(out, "options", count);
    for (int i = 0; i < count; i++)
        pack_option(out, &described->options[i]);
    return framer_send(out);
}

/* The program itself has no name here, and the kernel's own library no slash. */
static int add_library(struct dl_phdr_info *loaded, size_t size, void *paths) {
    (void)size;
    if (strchr(loaded->dlpi_name, '/'))
        json_array_append_new(paths, json_string_nocheck(loaded->dlpi_name));
    return 0;
}

status describe_uses(void) {
    SCRATCH(scratch);
    const char *path = getenv("SLUICE_USES");
    json_t *libraries = json_array();
    dl_iterate_phdr(add_library, libraries);
    json_t *uses = json_keep(scratch, json_pack("{sos[ss]}", "installed", libraries, "variable",
                                                "LD_LIBRARY_PATH", "LD_PRELOAD"));
    return path && json_dump_file(uses, path, 0) != 0 ? fail("cannot write %s: %m", path) : OK;
}
