/* This also defines team.h. Before each collective the ranks meet. A rank that comes early sleeps,
 * where MPI would spin; one that has failed says so there; and ranks that have come for different
 * things find it out. */

#include "pipes/ranks.h"

#include "pipes/events.h"
#include "pipes/library.h"
#include "pipes/mpi.h"

#include <glob.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 8 << 20, /* MPI counts in ints, and a sum takes room for a copy */
    LONGEST_MESSAGE = 4096,
    FAILING_PATIENCE = 5, /* seconds that a failed rank waits for the others to hear of it */
};

#define SPIN_SECONDS 500e-6
#define LONGEST_NAP 0.01
#define NAP_SHARE 0.05 /* of the wait so far */

typedef enum { TO_END, TO_BROADCAST, TO_REDUCE, TO_POOL, TO_GATHER, PURPOSES } purpose;

#define CALL_FIELD(name, ...) int (*(name))(__VA_ARGS__);
#define CONSTANT_FIELD(type, symbol, standard) type symbol;
typedef struct {
    MPI_CALLS(CALL_FIELD)
    MPI_CONSTANTS(CONSTANT_FIELD)
} library;

static library mpi;
static team everyone;
static jmp_buf cut_short;
static status verdict;
static int64_t exchanges, exchanged_bytes;

#define WORLD mpi.ompi_mpi_comm_world

bool ranks_always(const outline *planned) {
    (void)planned;
    return true;
}

status ranks_check(const outline *planned) {
    const filter *used = planned->filter;
    if (used->takes_ranks && used->takes_ranks(planned))
        return OK;
    return refuse("%s cannot use ranks%s: only the neural models, ials, a stack with the learner "
                  "`network`, and cluster.kmeans divide their training",
                  used->name, used->takes_ranks ? " with these settings" : "");
}

team ranks_team(void) {
    return everyone;
}

/* Says whether it was done within `patience` seconds. */
static bool await(mpi_request *request, double patience) {
    double began = clock_seconds();
    for (int done = 0; mpi.MPI_Test(request, &done, NULL), !done;) {
        double waited = clock_seconds() - began;
        if (waited > patience)
            return false;
        if (waited > SPIN_SECONDS)
            usleep((useconds_t)(1e6 * fmin(NAP_SHARE * waited, LONGEST_NAP)));
    }
    return true;
}

/* Gives every rank the status and the message of one that failed. */
static status hear_from(int rank, status own) {
    struct {
        status outcome;
        char message[LONGEST_MESSAGE];
    } told = {own};
    snprintf(told.message, sizeof told.message, "%s", error_message());
    mpi.MPI_Bcast(&told, sizeof told, mpi.ompi_mpi_uint8_t, rank, WORLD);
    error_set("%s", told.message);
    if (rank != LEAD)
        error_prefix("rank %d", rank);
    return told.outcome;
}

/* Sets `verdict`: the failure of the lowest rank that has one. Gives false if this rank has failed
 * and the others are too busy to come. */
static bool meet(status own, purpose reason, int64_t size) {
    static int64_t most[3]; /* MPI keeps hold of it after a wait is given up */
    most[0] = own == OK ? 0 : team_size(everyone) - everyone.rank;
    most[1] = size * PURPOSES + reason;
    most[2] = -most[1];
    mpi_request request;
    mpi.MPI_Iallreduce(IN_PLACE, most, COUNT_OF(most), mpi.ompi_mpi_int64_t, mpi.ompi_mpi_op_max,
                       WORLD, &request);
    if (!await(&request, own == OK ? INFINITY : FAILING_PATIENCE))
        return false;
    if (most[0])
        verdict = hear_from(team_size(everyone) - (int)most[0], own);
    else if (most[1] != -most[2])
        verdict = fail("the ranks fell out of step; all need the same Sluice, options and files");
    return true;
}

/* Whether there is anyone to exchange these bytes with. */
static bool begin(team self, purpose reason, size_t bytes) {
    if (!self.followers)
        return false;
    meet(OK, reason, (int64_t)bytes);
    if (verdict != OK)
        longjmp(cut_short, 1);
    exchanges++;
    exchanged_bytes += (int64_t)bytes;
    return bytes > 0;
}

/* Open MPI tries the library of every fast fabric, and two of them sleep for 0.1 s as they load. */
static void skip_absent_fabrics(void) {
    glob_t found;
    if (glob("/sys/class/{infiniband,cxi}/*", GLOB_BRACE, NULL, &found) == GLOB_NOMATCH)
        setenv("OMPI_MCA_pml", "ob1", false);
    globfree(&found);
}

static status start(int count) {
#define LISTED_CALL(name, ...) LIBRARY_CALL(library, name),
#define LISTED_CONSTANT(type, symbol, standard) LIBRARY_CALL(library, symbol),
    static const library_call calls[] = {MPI_CALLS(LISTED_CALL) MPI_CONSTANTS(LISTED_CONSTANT){0}};
    TRY(library_open(NAMES(MPI_LIBRARY), calls, "ranks need Open MPI: install openmpi-bin", &mpi,
                     NULL));
    int size = 1;
    /* Without an engine's word, Open MPI would start a daemon of its own, or end the process. */
    if (getenv("PMIX_RANK") || getenv("PMI_RANK")) {
        setenv("OMPI_MCA_mpi_yield_when_idle", "1", false); /* other stages share the cores */
        skip_absent_fabrics();
        mpi.MPI_Init_thread(NULL, NULL, ONE_CALLING_THREAD, &(int){0});
        mpi.MPI_Comm_size(WORLD, &size);
        mpi.MPI_Comm_rank(WORLD, &everyone.rank);
        if (size != count)
            mpi.MPI_Finalize();
    }
    if (size != count)
        return refuse("%d ranks were asked for, and MPI joined %d; start them together, with "
                      "`mpirun -n %d` or `srun -n %d --mpi=pmix`",
                      count, size, count, count);
    everyone.followers = count - 1;
    return OK;
}

/* These run once the message is out: the engine ends every rank as soon as one has gone. */
static void leave_together(void) {
    mpi.MPI_Finalize();
}

static void leave_alone(void) {
    mpi.MPI_Abort(WORLD, (int)verdict);
}

static status finish(void) {
    if (verdict != OK && team_leads(everyone)) {
        atexit(leave_together);
        return verdict;
    }
    if (verdict == OK)
        report_note("%d ranks shared %s in %s exchanges", team_size(everyone),
                    text_bytes((double)exchanged_bytes).text, text_count(exchanges).text);
    mpi.MPI_Finalize();
    return OK;
}

status ranks_run(int count, status (*work)(void *context), void *context) {
    if (count <= 1)
        return work(context);
    TRY(start(count));
    if (setjmp(cut_short))
        return finish();
    status own = work(context);
    if (meet(own, TO_END, 0))
        return finish();
    if (!team_leads(everyone))
        error_prefix("rank %d", everyone.rank);
    atexit(leave_alone);
    return verdict = own;
}

void team_broadcast(team self, int from, void *data, size_t bytes) {
    if (!begin(self, TO_BROADCAST, bytes))
        return;
    for (size_t at = 0; at < bytes; at += PIECE_BYTES)
        mpi.MPI_Bcast((char *)data + at, (int)MIN(bytes - at, PIECE_BYTES), mpi.ompi_mpi_uint8_t,
                      from, WORLD);
}

static void reduce(team self, mpi_operation operation, element_type type, void *values,
                   int64_t count) {
    const mpi_type types[] = {[ELEMENT_U8] = mpi.ompi_mpi_uint8_t,
                              [ELEMENT_I32] = mpi.ompi_mpi_int32_t,
                              [ELEMENT_I64] = mpi.ompi_mpi_int64_t,
                              [ELEMENT_F32] = mpi.ompi_mpi_float,
                              [ELEMENT_F64] = mpi.ompi_mpi_double};
    size_t size = tensor_bytes(&(tensor){.type = type});
    size_t bytes = (size_t)count * size;
    if (!begin(self, TO_REDUCE, bytes))
        return;
    for (size_t at = 0; at < bytes; at += PIECE_BYTES)
        mpi.MPI_Allreduce(IN_PLACE, (char *)values + at, (int)(MIN(bytes - at, PIECE_BYTES) / size),
                          types[type], operation, WORLD);
}

void team_sum(team self, element_type type, void *values, int64_t count) {
    reduce(self, mpi.ompi_mpi_op_sum, type, values, count);
}

void team_most(team self, element_type type, void *values, int64_t count) {
    reduce(self, mpi.ompi_mpi_op_max, type, values, count);
}

int64_t team_count(team self, int64_t own) {
    team_sum(self, ELEMENT_I64, &own, 1);
    return own;
}

double team_total(team self, double own) {
    team_sum(self, ELEMENT_F64, &own, 1);
    return own;
}

int64_t team_greatest(team self, int64_t own) {
    team_most(self, ELEMENT_I64, &own, 1);
    return own;
}

int64_t team_least(team self, int64_t own) {
    return -team_greatest(self, -own);
}

/* `own` is IN_PLACE if it already lies among the rows. */
static void collect(team self, int to, const void *own, void *rows, size_t row_bytes,
                    const int32_t *bounds) {
    int size = team_size(self);
    if (!begin(self, to == EVERY_RANK ? TO_POOL : TO_GATHER, (size_t)bounds[size] * row_bytes))
        return;
    int counts[size];
    for (int rank = 0; rank < size; rank++)
        counts[rank] = bounds[rank + 1] - bounds[rank];
    mpi_type row;
    mpi.MPI_Type_contiguous((int)row_bytes, mpi.ompi_mpi_uint8_t, &row);
    mpi.MPI_Type_commit(&row);
    if (to == EVERY_RANK)
        mpi.MPI_Allgatherv(own, counts[self.rank], row, rows, counts, bounds, row, WORLD);
    else
        mpi.MPI_Gatherv(own, counts[self.rank], row, rows, counts, bounds, row, to, WORLD);
    mpi.MPI_Type_free(&row);
}

void team_pool(team self, void *rows, size_t row_bytes, const int32_t *bounds) {
    collect(self, EVERY_RANK, IN_PLACE, rows, row_bytes, bounds);
}

team_items team_gather(team self, arena *memory, int to, const void *own, int32_t count,
                       size_t size) {
    int ranks = team_size(self);
    team_items all = {.starts = NEW(memory, int32_t, ranks + 1)};
    for (int later = self.rank + 1; later <= ranks; later++)
        all.starts[later] = count;
    team_sum(self, ELEMENT_I32, all.starts, ranks + 1);
    all.count = all.starts[ranks];
    if (to == EVERY_RANK || to == self.rank) {
        all.items = arena_alloc(memory, (size_t)all.count, size);
        if (count > 0)
            memcpy((char *)all.items + (size_t)all.starts[self.rank] * size, own,
                   (size_t)count * size);
        own = IN_PLACE;
    }
    collect(self, to, own, all.items, size, all.starts);
    return all;
}
