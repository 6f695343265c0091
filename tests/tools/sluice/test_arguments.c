#include "tools/sluice/arguments.h"

#include <criterion/criterion.h>

typedef struct {
    int64_t k;
    bool repeats;
    const char *user_column;
    text_list set;
    text_map rename;
} settings;

static const option options[] = {
    OPTION_INT(settings, k, 10, .min = 1),
    OPTION_FLAG(settings, repeats, false),
    OPTION_TEXT(settings, user_column, NULL),
    OPTION_LIST(settings, set),
    OPTION_MAP(settings, rename),
    {0},
};

static const command example = {.name = "example", .most_operands = -1, .options = options};

#define READ(memory, result, ...)                                                                  \
    arguments_read(memory, &example, COUNT_OF(((char *[]){"example", __VA_ARGS__})),               \
                   (char *[]){"example", __VA_ARGS__, NULL}, result)

Test(arguments, flags_and_operands_mix) {
    SCRATCH(memory);
    arguments given;
    cr_assert_eq(READ(memory, &given, "--repeats", "a", "-k", "5", "-", "--user-column", "-id",
                      "--set=x=1", "--set", "y,z", "--rename", "a=b=c", "--", "--help"),
                 OK);
    const settings *with = given.settings;
    cr_assert(with->repeats);
    cr_assert_eq(with->k, 5);
    cr_assert_str_eq(with->user_column, "-id");
    cr_assert_str_eq(text_join(memory, with->set.values, " "), "x=1 y,z");
    cr_assert_str_eq(text_map_get(&with->rename, "a"), "b=c");
    cr_assert_str_eq(text_join(memory, given.operands.values, " "), "a - --help");
}

Test(arguments, values_may_be_attached) {
    SCRATCH(memory);
    arguments given;
    cr_assert_eq(READ(memory, &given, "-k7", "--repeats", "--repeats=no"), OK);
    const settings *with = given.settings;
    cr_assert_eq(with->k, 7);
    cr_assert_not(with->repeats);
}

Test(arguments, a_bad_value_names_its_flag) {
    SCRATCH(memory);
    arguments given;
    cr_assert_eq(READ(memory, &given, "-k", "-3"), REFUSED);
    cr_assert_str_eq(error_message(), "-k: must be at least 1, not -3");
}
